import { rmSync } from "node:fs";
import { join } from "node:path";
import { isAncestor, registeredWorktrees } from "../../base/git/branches.js";
import { type Git, gitIn, resolveCommit } from "../../base/git/git.js";
import { forgetCheckout } from "../../checkpoints/checkpoint.js";
import type { Task } from "../../store/work.js";
import { writeTaskCards } from "../cards/write.js";
import type { TaskServices } from "../services.js";
import { squashedInto } from "../squashes.js";
import { setupHasStarted, tearDown } from "../worktree/setup.js";
import { releaseWorkplace } from "../worktree/workplace.js";
import { removeWorktree } from "../worktree/worktrees.js";

export const recoveryRef = ({ id }: Pick<Task, "id">): string => `refs/toolcrib/recovery/${id}`;

export const statusCacheOf = ({ stateFolder }: TaskServices, { id }: Task): string =>
  join(stateFolder, "cache", "tasks", `${id}.json`);

/** Whether `commit` has changes that `tip` already contains, as after a squash merge or a rebase merge. */
async function addsNothing(git: Git, tip: string, commit: string): Promise<boolean> {
  const merged = await git.attempt(["merge-tree", "--write-tree", "--no-messages", tip, commit]);
  if (merged.exitCode !== 0 || merged.stdout.text !== (await git.output(["rev-parse", `${tip}^{tree}`]))) return false;
  return (await git.attempt(["diff", "--quiet", `${tip}...${commit}`, "--"])).exitCode === 1;
}

/**
 * Whether `commit` has reached the task's target: it is in the task's merged pull request, or in the local or a remote
 * target branch, or task.merge has squashed it, or its changes were squashed or rebased into a remote target branch.
 */
export async function isMerged(services: TaskServices, task: Task, commit: string): Promise<boolean> {
  const git = gitIn(services.repository.main);
  const remote = `refs/remotes/*/${task.target}`;
  if (task.landedCommit && (await isAncestor(git, commit, task.landedCommit))) return true;
  if (await git.output(["for-each-ref", "--contains", commit, `refs/heads/${task.target}`, remote])) return true;
  const tips = (await git.output(["for-each-ref", "--format=%(objectname)", remote])).split("\n").filter(Boolean);
  const uncancellable = { ...services, signal: new AbortController().signal };
  for (const tip of [`refs/heads/${task.target}`, ...tips])
    for (const squashed of await squashedInto(uncancellable, task, tip))
      if (await isAncestor(git, commit, squashed)) return true;
  return (await Promise.all(tips.map((tip) => addsNothing(git, tip, commit)))).includes(true);
}

/** Whether the task made commits and they are merged: by task.merge or in any other way, locally or on the remote. */
export async function hasLanded(services: TaskServices, task: Task): Promise<boolean> {
  const git = gitIn(services.repository.main);
  const ref = `refs/heads/${task.branch}`;
  const head = await resolveCommit(git, ref);
  if (!head || !(await isMerged(services, task, head))) return false;
  if (task.mergedAt || task.landedCommit) return true;
  // A branch with no commits of its own also counts as merged, so look for a commit in its reflog.
  const history = await git.output(["reflog", "show", "--format=%H %gs", ref, "--"]);
  const [since = ""] = history.split(task.baseCommit);
  return /^\S+ (commit|cherry-pick|revert|am)\b/m.test(since);
}

/**
 * Removes a task that failed to start, or completes the removal of one that is finishing. Each step can be repeated,
 * and a cancellation stops none of them. The branch is deleted only if its commits are kept elsewhere.
 */
export async function removeTask(services: TaskServices, task: Task): Promise<void> {
  const git = gitIn(services.repository.main);
  // A task that is finishing has been torn down already.
  if (task.status === "starting" && !task.adopted && setupHasStarted(services, task)) await tearDown(services, task);
  await releaseWorkplace(services, task);
  rmSync(statusCacheOf(services, task), { force: true });
  if (!task.adopted) await removeWorktree(services, task.path);
  // If this fails, retention drops the list of the task's files later.
  if (task.status !== "starting") await forgetCheckout(services, task.id).catch(() => {});
  const [tip, kept] = await Promise.all(
    [`refs/heads/${task.branch}`, recoveryRef(task)].map((ref) => resolveCommit(git, ref)),
  );
  const isSafeToDelete =
    tip &&
    (tip === task.baseCommit || (await isMerged(services, task, tip)) || (kept && (await isAncestor(git, tip, kept))));
  const inUse = async () => (await registeredWorktrees(git)).some(({ branch }) => branch === task.branch);
  if (task.ownsBranch && isSafeToDelete && !(await inUse()))
    await git.output(["update-ref", "-d", `refs/heads/${task.branch}`, tip]);
  if (task.status === "starting") await services.store.tasks.remove(task.id);
  else await services.store.tasks.update(task.id, { status: "finished", owner: null });
  await writeTaskCards(services);
}

/** Cleans up the tasks that a killed process left in the state `starting` or `finishing`. */
export async function recover(services: TaskServices): Promise<void> {
  const { store, locks } = services;
  const abandoned = (task: Task | undefined): task is Task =>
    (task?.status === "starting" || task?.status === "finishing") &&
    !task.elsewhere &&
    !locks.isPresent(task.owner ?? "nobody");
  for (const { id } of (await store.tasks.live()).filter(abandoned)) {
    const complete = async () => {
      const task = await store.tasks.get(id);
      // Read the task twice: its owner may finish the work and exit between a read and the check that it is alive.
      if (abandoned(task) && abandoned(await store.tasks.get(id))) await removeTask(services, task);
    };
    await locks.hold(`task ${id}`, complete, services.signal);
  }
}
