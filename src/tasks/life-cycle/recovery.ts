import { isAncestor, registeredWorktrees } from "../../base/git/branches.js";
import { type Git, gitIn, resolveCommit } from "../../base/git/git.js";
import type { Task } from "../../store/work.js";
import { postBoard } from "../cards/write.js";
import type { TaskServices } from "../services.js";
import { tearDown, setupHasStarted } from "../worktree/setup.js";
import { releaseWorkplace } from "../worktree/workplace.js";
import { removeWorktree } from "../worktree/worktrees.js";

export const recoveryRef = ({ id }: Pick<Task, "id">): string => `refs/toolcrib/recovery/${id}`;

/** Whether merging `commit` would add nothing to `tip`, though it has changes: a squash or a rebase has landed them. */
async function addsNothing(git: Git, tip: string, commit: string): Promise<boolean> {
  const merged = await git.attempt(["merge-tree", "--write-tree", "--no-messages", tip, commit]);
  if (merged.exitCode !== 0 || merged.stdout.text !== (await git.output(["rev-parse", `${tip}^{tree}`]))) return false;
  return (await git.attempt(["diff", "--quiet", `${tip}...${commit}`, "--"])).exitCode === 1;
}

/** Whether `commit` is in the task's target, here or on a remote; or its changes are in a remote's, or in its merged pull request. */
export async function isMerged({ repository }: TaskServices, task: Task, commit: string): Promise<boolean> {
  const git = gitIn(repository.main);
  const remote = `refs/remotes/*/${task.target}`;
  if (task.landedCommit && (await isAncestor(git, commit, task.landedCommit))) return true;
  if (await git.output(["for-each-ref", "--contains", commit, `refs/heads/${task.target}`, remote])) return true;
  const tips = (await git.output(["for-each-ref", "--format=%(objectname)", remote])).split("\n").filter(Boolean);
  return (await Promise.all(tips.map((tip) => addsNothing(git, tip, commit)))).includes(true);
}

/** Whether work of its own has landed: by task.merge, or by any merge of its branch, here or on the remote. */
export async function hasLanded(services: TaskServices, task: Task): Promise<boolean> {
  const git = gitIn(services.repository.main);
  const ref = `refs/heads/${task.branch}`;
  const head = await resolveCommit(git, ref);
  if (!head || !(await isMerged(services, task, head))) return false;
  if (task.mergedAt || task.landedCommit) return true;
  // A task that has only taken its base in is in its target too.
  const history = await git.output(["reflog", "show", "--format=%H %gs", ref, "--"]);
  const [since = ""] = history.split(task.baseCommit);
  return /^\S+ (commit|cherry-pick|revert|am)\b/m.test(since);
}

/**
 * Undoes a task that never finished starting, or completes one that is finishing. Each step can be repeated, and
 * none is stopped by a cancellation. A branch goes only if its commits are kept elsewhere.
 */
export async function removeTask(services: TaskServices, task: Task): Promise<void> {
  const git = gitIn(services.repository.main);
  // A task that is finishing has been torn down already.
  if (task.status === "starting" && !task.adopted && setupHasStarted(services, task)) await tearDown(services, task);
  await releaseWorkplace(services, task);
  if (!task.adopted) await removeWorktree(services, task.path);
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
  await postBoard(services);
}

/** Takes over whatever a killed process left half done. */
export async function recover(services: TaskServices): Promise<void> {
  const { store, locks } = services;
  const abandoned = (task: Task | undefined): task is Task =>
    (task?.status === "starting" || task?.status === "finishing") &&
    !task.elsewhere &&
    !locks.isPresent(task.owner ?? "nobody");
  for (const { id } of (await store.tasks.live()).filter(abandoned)) {
    const complete = async () => {
      const task = await store.tasks.get(id);
      // Its owner may have completed it and left since the list was read.
      if (abandoned(task) && abandoned(await store.tasks.get(id))) await removeTask(services, task);
    };
    await locks.hold(`task ${id}`, complete, services.signal);
  }
}
