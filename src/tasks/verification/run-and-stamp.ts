import { ToolError } from "../../base/errors.js";
import { matchPatterns } from "../../base/files/patterns.js";
import { gitIn, PATHS_ONLY, pathsIn } from "../../base/git/git.js";
import type { Check } from "../../base/settings/checks.js";
import { listPaths } from "../../base/text.js";
import { openHistory } from "../../checkpoints/history.js";
import { pathsEditedSince } from "../../checkpoints/journal.js";
import type { TaskServices, Workplace } from "../services.js";
import type { Surroundings } from "../worktree/extras.js";
import { noteChecksEnded } from "../worktree/extras.js";
import { locationOf } from "../worktree/history.js";
import type { CheckResult } from "../worktree/run-commands.js";
import { logOf, runChecks, summarize } from "../worktree/run-commands.js";
import { definingFiles } from "./detect.js";
import { addStamp, hashOf, saveEvidence, workingTree } from "./evidence.js";
import { runInPrivateCopy } from "./private-copy.js";
import { watchFiles } from "./watching.js";

/** What is known before the checks run. */
export interface Run {
  tree: string;
  /** The paths in `tree`. */
  files: string[];
  surroundings: Surroundings;
  /** For each check with `paths`, the hash under which its own result is stamped. */
  coverage: Map<Check, string>;
  /** The results of the checks that need not run, and whether each of those runs was clean. */
  earlier: Map<Check, { result: CheckResult; isClean: boolean }>;
}

export interface Subject {
  workplace: Workplace;
  checks: Check[];
  /** The task that the stamp is for. For a merged result, `workplace` is a temporary worktree and not this task's. */
  task: string | null;
  kind: "verify" | "merge";
}

/**
 * Runs `commands`, and finds the files that changed meanwhile. A pass on changed files is void. If files were only
 * touched, the checks themselves may have done that, so a second run in a private copy decides.
 */
async function runWatched(
  services: TaskServices,
  { workplace, kind }: Subject,
  { tree, files }: Run,
  commands: Check[],
) {
  const git = gitIn(workplace.path, services.signal);
  if (commands.length === 0) return { ran: [], changed: [], isVoid: false };
  const started = Date.now();
  // Nobody else works in the temporary worktree of a merge.
  const stopWatching = watchFiles(workplace.path, kind === "verify" ? files : []);
  let touched: string[] = [];
  const run = async () =>
    [await runChecks(services, workplace, commands, { stopAtFailure: true }), await workingTree(git)] as const;
  const [ran, after] = await run().finally(() => {
    touched = stopWatching();
  });
  const passed = ran.every(({ exitCode }) => exitCode === 0);
  const differing = after === tree ? [] : pathsIn(await git.output(["diff", ...PATHS_ONLY, tree, after]));
  // An edit that was undone leaves the tree as it was, and the file may be an ignored one.
  const edited =
    kind === "verify" ? pathsEditedSince(await openHistory(services, locationOf(services, workplace)), started) : [];
  const changed = [...new Set([...differing, ...edited, ...touched])];
  if (!passed || changed.length === 0) return { ran, changed, isVoid: false };
  const again = differing.length + edited.length === 0 && (await runInPrivateCopy(services, workplace, tree, commands));
  return again ? { ran: again, changed: [], isVoid: false } : { ran, changed, isVoid: true };
}

/** Runs the checks that have no earlier result, and stores stamps. Throws if they passed but files changed meanwhile. */
export async function runAndStamp(services: TaskServices, subject: Subject, run: Run) {
  const { workplace, checks, task, kind } = subject;
  const { tree, files, surroundings, coverage, earlier } = run;
  const due = checks.filter((check) => !earlier.has(check));
  const { ran, changed, isVoid } = await runWatched(services, subject, run, due);
  if (kind === "verify" && due.length > 0) await noteChecksEnded(services, workplace, files, surroundings.key);
  const results = checks.flatMap((check) => earlier.get(check)?.result ?? ran[due.indexOf(check)] ?? []);
  const isClean = (due.length === 0 || surroundings.isClean) && [...earlier.values()].every((each) => each.isClean);
  const stamp = {
    kind,
    tree,
    task,
    checks: hashOf(checks),
    summary: summarize(results),
    passed: ran.every(({ exitCode }) => exitCode === 0) ? 1 : 0,
    isClean: isClean ? 1 : 0,
    results: JSON.stringify({ checks: results.map(({ output: _output, ...result }) => result) }),
  } as const;
  const kept = isVoid ? undefined : await saveEvidence(services, stamp, logOf(results));
  const log = Buffer.from(`Void: files changed during the run\n\n${logOf(results)}`);
  const artifactId =
    kept?.artifactId ?? (await services.store.artifacts.save({ name: "verify", kind: "saved", task }, log)).id;
  // Also stamp each check whose own files did not change, so that an edit elsewhere does not make it run again.
  const scriptsChanged = changed.some((path) => definingFiles(workplace.path).includes(path));
  for (const [index, check] of due.entries()) {
    const covered = coverage.get(check);
    const result = ran[index];
    if (!covered || !result || scriptsChanged || changed.some(matchPatterns(check.paths ?? []))) continue;
    const own = { tree: covered, checks: hashOf([check]), summary: summarize([result]), artifactId, results: null };
    const passed = result.exitCode === 0 ? 1 : 0;
    await addStamp(services, { ...own, kind: "check", task, passed, isClean: surroundings.isClean ? 1 : 0 });
  }
  if (kept) return { stamp: kept, results };
  throw new ToolError(
    "CONFLICT",
    `Files changed while the checks ran (${listPaths(changed)}), so nothing was stamped.`,
    {
      next: "Verify again. If the checks write those files themselves, add them to .gitignore.",
      data: { passed: false },
    },
  );
}
