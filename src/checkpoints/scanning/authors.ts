import type { History } from "../history.js";
import { isAmong } from "./walk.js";

interface RunningStep {
  id: number;
  runningUntil: number;
  /** For a file tool, the paths that it changes, as JSON. */
  paths: string | null;
}

/**
 * Returns a function that says which step made a change, or null if no call did. It marks that step as having changes,
 * so use it inside a transaction.
 *
 * The scan that ends the step `ending` gives every change to that step. Any other scan gives a change to a call that was
 * running at the time, which may since have been killed.
 */
export function authorFinder({ db, id }: History, ending: number | undefined) {
  const marked = new Set<number>();
  let running: { id: number; runningUntil: number; paths: Set<string> | undefined }[] | undefined;

  function runningAt(path: string, at: number, isDeletion: boolean): number | undefined {
    const sql = "select id, runningUntil, paths from steps where checkout = ? and runningUntil is not null";
    running ??= db
      .all<RunningStep>(`${sql} order by id desc`, id)
      .map((step) => ({ ...step, paths: step.paths === null ? undefined : new Set(JSON.parse(step.paths)) }));
    // The time of a deletion is only an upper bound. If in doubt, blame the call, so that undoing it restores the file.
    return running.find(
      ({ runningUntil, paths }) => (isDeletion || at <= runningUntil) && (!paths || isAmong(paths, path)),
    )?.id;
  }

  return (path: string, at: number, isDeletion: boolean): number | null => {
    const step = ending ?? runningAt(path, at, isDeletion);
    if (step === undefined || marked.has(step)) return step ?? null;
    marked.add(step);
    db.run(`update steps set isListed = 1${step === ending ? ", runningUntil = null" : ""} where id = ?`, step);
    return step;
  };
}
