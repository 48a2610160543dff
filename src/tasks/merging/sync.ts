import { ToolError } from "../../base/errors.js";
import { checkBranchName, isAncestor } from "../../base/git/branches.js";
import { type Git, gitFailure, gitIn, resolveCommit } from "../../base/git/git.js";
import { remoteNames } from "../../base/git/remotes.js";
import { mayBeSparse, restoreConflicted, restoreOutsideCone } from "../../base/git/sparse.js";
import { stageEverything } from "../../base/git/staging.js";
import { operationInProgress, readStatus } from "../../base/git/status.js";
import { clip } from "../../base/text.js";
import { withFiles } from "../../checkpoints/checkpoint.js";
import type { History } from "../../checkpoints/history.js";
import type { Task } from "../../store/work.js";
import {
  type Branches,
  fetchBranch,
  fetchTargets,
  missingFromRemote,
  readBranches,
  STREAM_PREFIX,
  tipOf,
  withoutRemote,
} from "../branches.js";
import { heldBackUntracked } from "../held-back.js";
import { hasLanded, recoveryRef } from "../life-cycle/recovery.js";
import { forkPoint } from "../overview.js";
import { fetchPushed, readPushed } from "../pushed.js";
import { mainGit, type TaskServices } from "../services.js";
import { deepenUntilRelated } from "../shallow.js";
import { squashedInto, withSquashed } from "../squashes.js";
import { locationOf } from "../worktree/history.js";
import { gitWithHooks } from "../worktree/hooks.js";
import { failureText, summarize } from "../worktree/run-commands.js";
import { needsSetup, prepareWorktree } from "../worktree/setup.js";
import { conflictedFiles, describeConflicts, refuseUnresolved } from "./conflicts.js";
import { ABORT_FIRST, mergeOrUndo, rebaseOrUndo, rebaseWasInterrupted } from "./half-merge.js";
import type { GitStep } from "./keep-untracked.js";
import { keepingUntracked } from "./keep-untracked.js";
import { MERGE } from "./local-branch.js";

/** Flags that make `git rebase` ignore the user's config. Above all, it must not move other tasks' branches. */
const REBASE = [
  "-c",
  "rebase.updateRefs=false",
  "rebase",
  "--quiet",
  "--merge",
  "--no-autostash",
  "--no-autosquash",
  "--no-fork-point",
];

export interface Sync {
  from?: string | undefined;
  rebase?: boolean | undefined;
  abort?: boolean | undefined;
}

/** Returns the task's HEAD. Throws if any of the task's work is not committed to its branch. */
export async function committedHead({ signal }: TaskServices, task: Task): Promise<string> {
  const git = gitIn(task.path, signal);
  const status = await readStatus(git);
  const { branch, head, inProgress } = status;
  const held = await heldBackUntracked(git, status);
  const files = status.files.filter(({ path }) => !held.includes(path));
  if (inProgress) {
    // An approved merge runs in the background, so this may be the first that the agent hears of its conflicts.
    const conflicts = await conflictedFiles(git);
    const where = conflicts.length > 0 ? ` It has conflicts in ${clip(conflicts.join(", "), 500)}.` : "";
    throw new ToolError("CONFLICT", `A ${inProgress} is unfinished in this task.${where}`, {
      next: `Resolve its conflicts, then ${inProgress === "merge" || inProgress === "rebase" ? "task.sync" : "git.commit"}.`,
    });
  }
  if (branch !== task.branch || !head) {
    const tip = await resolveCommit(git, `refs/heads/${task.branch}`);
    const losesNothing = tip && head && (await isAncestor(git, tip, head));
    throw new ToolError("CONFLICT", `The task's worktree is not on ${task.branch}.`, {
      next: losesNothing
        ? `Run git checkout -B ${task.branch} there, outside the sandbox. That switches back, and keeps your commits.`
        : `Bring your commits to that branch, and switch back to it. If it was renamed: git branch --move ${task.branch}`,
    });
  }
  if (files.length === 0) return head;
  throw new ToolError(
    "CONFLICT",
    `The task has uncommitted changes: ${clip(files.map(({ path }) => path).join(", "), 500)}.`,
    { next: "git.commit them first, or fs.trash what does not belong." },
  );
}

/** Runs one step of a merge or a rebase in the task's worktree, and leaves any conflict there to be resolved. */
function runStep(services: TaskServices, task: Task, against: string, step: GitStep): Promise<void> {
  const run = async (history: History) => {
    const git = (await gitWithHooks(services, task)).uncancellable();
    const result = await keepingUntracked(services, history, task, git, step);
    if (result.exitCode === 0) return;
    const files = await conflictedFiles(git);
    const { inProgress } = await operationInProgress(git);
    if (files.length === 0) throw gitFailure(inProgress ?? "sync", result);
    if (mayBeSparse(git)) await restoreConflicted(git, files);
    const { state, steps, text } = await describeConflicts(git, files);
    const conflict = `The task conflicts with ${against} in ${clip(files.join(", "), 1000)}.`;
    const goOn = `Then task.sync completes the ${inProgress}; {"abort":true} undoes it. Then verify again.`;
    throw new ToolError("CONFLICT", [conflict, ...state].join(" "), {
      next: [...steps, goOn].join(" "),
      data: { files, inProgress, text },
    });
  };
  return withFiles(services, locationOf(services, task), run);
}

/** The task's own commits that `tip` holds as a squash. */
async function squashesToJoin(services: TaskServices, task: Task, tip: string): Promise<string[]> {
  const squashed = await squashedInto(services, task, tip);
  const areOwn = await Promise.all(
    squashed.map((commit) => isAncestor(mainGit(services), commit, `refs/heads/${task.branch}`)),
  );
  return squashed.filter((_commit, index) => areOwn[index]);
}

/** Merges `tip` into the task's branch. `name` is the commit's branch, for messages. */
export async function mergeIntoTask(services: TaskServices, task: Task, tip: string, name: string): Promise<void> {
  const commit = await withSquashed(mainGit(services), tip, await squashesToJoin(services, task, tip));
  const args = [...MERGE, "--ff", "--message", `Merge ${name} into ${task.branch}`];
  return runStep(services, task, name, {
    operation: "merge",
    other: commit,
    run: (git) => mergeOrUndo(git, commit, args),
  });
}

/**
 * Rebases the task's commits after `upstream` onto `commit`. Pass `upstream` if the base branch was rewritten, so that
 * its old commits are not replayed as the task's own.
 */
async function rebaseOnto(services: TaskServices, task: Task, commit: string, name: string, upstream = commit) {
  const { commit: pushed } = await fetchPushed(services, task.branch);
  if (pushed && (await isAncestor(mainGit(services), pushed, `refs/heads/${task.branch}`)))
    await services.store.tasks.update(task.id, { leaseCommit: pushed });
  const run = (git: Git) => rebaseOrUndo(git, task.branch, commit, [...REBASE, "--onto", commit, upstream]);
  await runStep(services, task, name, { operation: "rebase", other: commit, run });
}

/** Completes or undoes the merge or rebase that a conflict has stopped. */
function continueOrAbort(services: TaskServices, task: Task, operation: string, abort: boolean): Promise<void> {
  const run = async (git: Git) => {
    if (abort) return git.attempt([operation, "--abort"], { outlive: true });
    if (rebaseWasInterrupted(git))
      throw new ToolError("CONFLICT", "The rebase broke off in the middle of a commit, and going on would drop it.", {
        next: ABORT_FIRST,
      });
    await refuseUnresolved(git, await readStatus(git));
    await stageEverything(git, await heldBackUntracked(git));
    const args = [operation, "--continue"];
    if (operation !== "rebase") return git.attempt(args, { outlive: true });
    return rebaseOrUndo(git, task.branch, "HEAD", args);
  };
  const other = operation === "merge" ? "MERGE_HEAD" : `refs/heads/${task.branch}`;
  return runStep(services, task, "its base", { operation: abort ? "abort" : operation, other, run });
}

/** The branch that a task builds on: its parent task's branch until the parent is merged, and otherwise its target. */
async function baseOf(services: TaskServices, task: Task): Promise<string> {
  const parent = task.parent ? await services.store.tasks.get(task.parent) : undefined;
  if (parent?.status !== "open") return task.target;
  await fetchTargets(services, [parent]);
  return (await hasLanded(services, parent)) ? task.target : parent.branch;
}

/**
 * If the parent task has rewritten its commits, returns the last old one that this task has. Returns undefined if the
 * parent was dropped (it has a recovery ref), so that this task keeps the parent's commits.
 */
async function rewrittenBase(
  services: TaskServices,
  { parent, syncedCommit, branch }: Task,
  tip: string,
): Promise<string | undefined> {
  const git = mainGit(services);
  if (!parent || !syncedCommit || (await resolveCommit(git, recoveryRef({ id: parent })))) return undefined;
  const rewritten =
    !(await isAncestor(git, syncedCommit, tip)) && (await isAncestor(git, syncedCommit, `refs/heads/${branch}`));
  return rewritten ? syncedCommit : undefined;
}

/**
 * Whether the branch has merge commits with hand-made changes, such as resolved conflicts. A rebase would drop them.
 */
async function hasWorkInMerges(git: Git, { branch }: Task, tip: string): Promise<boolean> {
  const range = `${tip}..refs/heads/${branch}`;
  return /^@@@/m.test(await git.output(["log", "--no-color", "--merges", "--cc", "--format=", range, "--"]));
}

/** Reads the branches beside the remote that `from` names, as "upstream/main" does. */
async function branchesFor(services: TaskServices, { branch }: Task, from: string): Promise<Branches> {
  const git = mainGit(services);
  const named = (await remoteNames(git)).find((name) => from.startsWith(`${name}/`));
  const remote = named && !(await resolveCommit(git, `refs/heads/${from}`)) ? named : undefined;
  const name = from.slice(`${remote}/`.length);
  const isOwn = remote && (name === branch || name.startsWith(STREAM_PREFIX));
  const pushed = isOwn ? await readPushed(services, name) : undefined;
  return pushed && pushed.remote === remote ? pushed : readBranches(services, remote);
}

async function startSync(services: TaskServices, task: Task, { from: named, rebase: asked }: Sync) {
  const git = mainGit(services);
  const base = await baseOf(services, task);
  const from = named ?? base;
  await committedHead(services, task);
  const branches = await branchesFor(services, task, from);
  const onRemote = withoutRemote(branches, from) === from ? undefined : withoutRemote(branches, from);
  await checkBranchName(git, from);
  const failures = await fetchBranch(services, branches, onRemote ?? from);
  const warnings = [...failures];
  const tip = onRemote === undefined ? await tipOf(services, branches, from) : branches.fetched.get(onRemote);
  if (!tip) throw new ToolError("NOT_FOUND", `There is no branch ${from}.`, { next: "Check its name." });
  await deepenUntilRelated(services, branches, [tip, `refs/heads/${task.branch}`], [onRemote ?? from, task.branch]);
  // Do not rebase onto the task's own pushed branch: that would replay the base's commits as the task's.
  const wanted = asked ?? (services.settings.tasks.sync === "rebase" && onRemote !== task.branch);
  const rebase = wanted && !(await hasWorkInMerges(git, task, tip));
  if (wanted && !rebase)
    warnings.push("It was merged, since a rebase would drop the work that an earlier merge commit holds.");
  const oldBase = rebase
    ? ((await squashesToJoin(services, task, tip))[0] ??
      (from === base ? await rewrittenBase(services, task, tip) : undefined))
    : undefined;
  // If the caller names a local branch, take its unpushed commits too, because a later merge into it will meet them.
  const local = named ? branches.local.get(named) : undefined;
  let upToDate = true;
  for (const commit of new Set([tip, local ?? tip])) {
    if (await isAncestor(git, commit, `refs/heads/${task.branch}`)) continue;
    if (rebase && upToDate) await rebaseOnto(services, task, commit, from, oldBase);
    else await mergeIntoTask(services, task, commit, from);
    upToDate = false;
  }
  if (from === base) await services.store.tasks.update(task.id, { syncedCommit: tip });
  warnings.push(...(await missingFromRemote(services, branches, from, `refs/heads/${task.branch}`)));
  return {
    from,
    // After a failed fetch, nobody knows whether the remote has more.
    upToDate: upToDate && failures.length === 0,
    ...(!upToDate && { by: rebase ? "rebase" : "merge" }),
    ...(warnings.length > 0 && { warnings }),
  };
}

/**
 * Records which base commit the task has synced to. After a conflict that is no longer known, so use the merge base.
 */
async function recordSyncedCommit(services: TaskServices, task: Task): Promise<void> {
  const git = mainGit(services);
  const base = await baseOf(services, task);
  const { stdout } = await git.attempt(["merge-base", `refs/heads/${task.branch}`, `refs/heads/${base}`]);
  if (stdout.text) await services.store.tasks.update(task.id, { syncedCommit: stdout.text.trim() });
}

/** Brings the base branch into a task, or completes or aborts a sync that a conflict stopped. Reruns setup if due. */
export async function syncTask(services: TaskServices, task: Task, sync: Sync) {
  const git = gitIn(task.path, services.signal);
  const { inProgress } = await operationInProgress(git);
  const stopped = inProgress === "merge" || inProgress === "rebase" ? inProgress : undefined;
  if (sync.abort && !stopped)
    throw new ToolError("CONFLICT", "No merge or rebase is unfinished in this task.", { next: "Leave abort out." });
  if (stopped) await continueOrAbort(services, task, stopped, sync.abort ?? false);
  if (stopped && sync.abort) return { aborted: stopped };
  if (stopped) await recordSyncedCommit(services, task);
  const outcome = stopped ? { completed: stopped } : await startSync(services, task, sync);
  if (mayBeSparse(git)) await restoreOutsideCone(git, await forkPoint(services, task));

  if (!(await needsSetup(services, task))) return outcome;
  const { failed } = await prepareWorktree(services, task);
  if (!failed) return { ...outcome, setup: "ran again" };
  throw new ToolError(
    "COMMAND_FAILED",
    `The task is in sync, but its setup, which was due again, failed: ${summarize([failed])}.`,
    {
      next: "Mend the cause, then task.sync again.",
      data: { ...outcome, text: failureText([failed]) },
    },
  );
}
