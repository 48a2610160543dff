import { ToolError } from "../base/errors.js";
import { byCodePoint, clip } from "../base/text.js";
import type { FileChange, History, Version } from "./history.js";
import { isSameVersion } from "./history.js";
import type { CheckpointDatabase } from "./storage/database.js";

/** One call that could change files. Its checkpoint is the checkout as it was just before. */
export interface Step {
  id: number;
  checkout: number;
  /** Whose checkout it is: a task's id, "main", or the path of another worktree. */
  owner: string;
  root: string;
  traceId: string;
  tool: string;
  startedAt: number;
  position: number;
  head: string | null;
  /** Not null if only some paths were scanned before the call. */
  paths: string | null;
}

/** A change in the journal. `step` is null if it was made outside any call, as by a person or a background process. */
export interface JournalEntry extends FileChange {
  position: number;
  step: number | null;
  at: number;
}

export const checkpointId = (step: number): string => `ckp_${step}`;

const ALL_STEPS = "select steps.*, owner, root from steps join checkouts on checkouts.id = checkout";
const STEPS = `${ALL_STEPS} where isListed = 1`;

/** A checkout's steps, newest first. */
export const listSteps = (db: CheckpointDatabase, owner: string, limit: number): Step[] =>
  db.all(`${STEPS} and owner = ? order by steps.id desc limit ?`, owner, limit);

export function findStep(db: CheckpointDatabase, id: string): Step {
  const step = db.get<Step>(`${STEPS} and steps.id = ?`, Number(/^(?:ckp_)?(\d+)$/i.exec(id.trim())?.[1] ?? -1));
  if (step) return step;
  throw new ToolError("NOT_FOUND", `There is no checkpoint "${clip(id, 100)}". An old one may have been deleted.`, {
    next: "See checkpoint.list.",
  });
}

export const stepOfTrace = (db: CheckpointDatabase, traceId: string): Step | undefined =>
  db.get(`${ALL_STEPS} where traceId = ? order by steps.id limit 1`, traceId);

/** The first step in a checkout since `time`. Undefined if there is none, or if retention may have deleted it. */
export const firstStepSince = (db: CheckpointDatabase, owner: string, time: number): Step | undefined =>
  db.get(
    `${STEPS} and owner = ?1 and startedAt >= ?2 and ?2 > (select newestDeleted from pruning) order by steps.id limit 1`,
    owner,
    Math.floor(time),
  );

/** Whether a process was started in the background at or after `step`. */
export const hasBackgroundStepSince = (db: CheckpointDatabase, { id, checkout }: Step): boolean =>
  db.get("select 1 from steps where id >= ? and checkout = ? and isBackground = 1", id, checkout) !== undefined;

/** Whether a call in the checkout is running, or was killed, so that some of its changes may not be recorded yet. */
export const hasUnfinishedStep = ({ db, id }: History): boolean =>
  db.get("select 1 from steps where checkout = ? and runningUntil is not null", id) !== undefined;

interface Row extends Omit<JournalEntry, "before" | "after"> {
  modeBefore: number | null;
  contentBefore: string | null;
  modeAfter: number | null;
  contentAfter: string | null;
}

const versionOf = (mode: number | null, content: string | null) => (mode === null ? undefined : { mode, content });

function entriesWhere(db: CheckpointDatabase, condition: string, ...values: (string | number)[]): JournalEntry[] {
  return db.all<Row>(`select * from changes where ${condition} order by position`, ...values).map((row) => ({
    position: row.position,
    step: row.step,
    at: row.at,
    path: row.path,
    before: versionOf(row.modeBefore, row.contentBefore),
    after: versionOf(row.modeAfter, row.contentAfter),
  }));
}

/** A checkout's changes after `position`, oldest first. */
export const entriesAfter = (db: CheckpointDatabase, checkout: number, position: number): JournalEntry[] =>
  entriesWhere(db, "position > ? and checkout = ?", position, checkout);

/** All recorded changes to `paths`, oldest first. */
export const entriesOfPaths = ({ db, id }: History, paths: string[]): JournalEntry[] =>
  entriesWhere(db, "checkout = ? and path in (select value from json_each(?))", id, JSON.stringify(paths));

/** Merges the changes to each path into one, and drops those that cancel out. The result is sorted by path. */
export function netChanges(changes: FileChange[]): FileChange[] {
  const byPath = new Map<string, FileChange>();
  for (const { path, before, after } of changes)
    byPath.set(path, { path, before: byPath.has(path) ? byPath.get(path)?.before : before, after });
  return [...byPath.values()]
    .filter(({ before, after }) => !isSameVersion(before, after))
    .sort((a, b) => byCodePoint(a.path, b.path));
}

/** What each of `steps` changed, by step id. */
export function changesOfSteps(db: CheckpointDatabase, steps: Step[]): Map<number, FileChange[]> {
  const changes = new Map(steps.map(({ id }): [number, FileChange[]] => [id, []]));
  const first = steps.reduce((least, { position }) => Math.min(least, position), Number.MAX_SAFE_INTEGER);
  const condition = "position > ? and step in (select value from json_each(?))";
  for (const entry of entriesWhere(db, condition, first, JSON.stringify([...changes.keys()])))
    changes.get(entry.step ?? 0)?.push(entry);
  return new Map([...changes].map(([id, entries]) => [id, netChanges(entries)]));
}

/** The version of a file that the last scan saw. */
export const knownVersion = ({ db, id }: History, path: string): Version | undefined =>
  db.get("select mode, content from files where checkout = ? and path = ?", id, path);

/** Every path that has or once had one of the `contents`, in any checkout. */
export const pathsOfContents = (db: CheckpointDatabase, contents: string[]): { path: string; content: string }[] =>
  db.all(
    `with wanted as (select value from json_each(?))
     select path, content from files where content in wanted
     union select path, contentBefore from changes where contentBefore in wanted
     union select path, contentAfter from changes where contentAfter in wanted`,
    JSON.stringify(contents),
  );

/** The paths that file tools have changed in the checkout since `time`. */
export const pathsEditedSince = ({ db, id }: History, time: number): string[] =>
  db
    .all<{ path: string }>(
      `select distinct path from steps join changes on changes.position > steps.position and step = steps.id
       where steps.checkout = ? and startedAt >= ? and paths is not null`,
      id,
      time,
    )
    .map(({ path }) => path);

/** The existing files in skipped folders, such as `node_modules`, that a call has changed by name. */
export const editedInSkippedFolders = ({ db, id }: History): string[] =>
  db
    .all<{ path: string }>(
      `select files.path from skipped join files using (checkout)
       where checkout = ?1 and files.path > skipped.path || '/' and files.path < skipped.path || '0'
       and files.path in (select path from changes where checkout = ?1 and step is not null)`,
      id,
    )
    .map(({ path }) => path);

/** The commit that HEAD was at when each of the checkout's steps began. */
export const headsOfSteps = ({ db, id }: History): Map<number, string | null> =>
  new Map(db.all<Step>("select id, head from steps where checkout = ?", id).map((step) => [step.id, step.head]));

/** The files that the last scan saw but did not keep. */
export const unkeptFiles = ({ db, id }: History): string[] =>
  db.all<{ path: string }>("select path from files where checkout = ? and content is null", id).map(({ path }) => path);

/** Whether whole scans leave out the file or folder at exactly `path`. */
export const isSkipped = ({ db, id }: History, path: string): boolean =>
  db.get("select 1 from skipped where checkout = ? and path = ?", id, path) !== undefined;

/** The roots of the checkouts in which a call has ended by `time`, and no scan has yet recorded what it changed. */
export const checkoutsWithUnfinishedSteps = (db: CheckpointDatabase, time: number): string[] =>
  db
    .all<{ root: string }>(
      "select distinct root from steps join checkouts on checkouts.id = checkout where runningUntil <= ?",
      time,
    )
    .map(({ root }) => root);

/** Whether a call has written, moved or replaced a file with this content in the checkout. */
export const isInCalls = ({ db, id }: History, content: string): boolean =>
  db.get(
    "select 1 from changes where checkout = ? and step is not null and ? in (contentBefore, contentAfter)",
    id,
    content,
  ) !== undefined;

/** When a step began. A step that retention has deleted counts as not yet begun. */
export const startOfStep = (db: CheckpointDatabase, step: number): number =>
  db.get<Step>("select startedAt from steps where id = ?", step)?.startedAt ?? Number.POSITIVE_INFINITY;
