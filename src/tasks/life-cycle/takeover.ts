import { existsSync } from "node:fs";
import { ToolError } from "../../base/errors.js";
import { isAncestor, registeredWorktrees } from "../../base/git/branches.js";
import { type Git, gitIn, resolveCommit } from "../../base/git/git.js";
import type { Task } from "../../store/work.js";
import { type Branches, fetchBranch, missingFromRemote, readBranches } from "../branches.js";
import { writeTaskCards } from "../cards/write.js";
import { notPushedError } from "../lookup.js";
import { fetchPushed } from "../pushed.js";
import { mainGit, type TaskServices } from "../services.js";
import { folderNameOf } from "../slug.js";
import { folderOf } from "../worktree/workplace.js";
import { isOwnWorktree, worktreePath } from "../worktree/worktrees.js";

/** Whether the remote's branch contains `commit`, or contained it before a rebase. */
async function wasPushed(git: Git, tracking: string, commit: string): Promise<boolean> {
  if (await isAncestor(git, commit, tracking)) return true;
  return (await git.attempt(["merge-base", "--fork-point", tracking, commit])).stdout.text.trim() === commit;
}

/** Moves the local branch and its worktree to the pushed commit, unless local work would be lost. Returns warnings. */
async function catchUp(services: TaskServices, branches: Branches, { branch }: Task, worktree: string | undefined) {
  const git = mainGit(services);
  const local = branches.local.get(branch);
  const pushed = branches.fetched.get(branch);
  if (!pushed || local === pushed) return [];
  if (!local || (await wasPushed(git, `refs/remotes/${branches.remote}/${branch}`, local))) {
    const moved = worktree
      ? await gitIn(worktree, services.signal).attempt(["reset", "--quiet", "--keep", pushed])
      : await git.attempt(["update-ref", `refs/heads/${branch}`, pushed, local ?? ""]);
    if (moved.exitCode === 0) return [];
  }
  return missingFromRemote(services, branches, branch, `refs/heads/${branch}`);
}

/**
 * The task's recorded commits may never have been pushed from the other machine. Returns them with the unknown ones
 * replaced or cleared, and creates the stream's branch if that is missing too.
 */
async function commitsKnownHere(services: TaskServices, { local, fetched }: Branches, task: Task) {
  const git = mainGit(services);
  const ref = `refs/heads/${task.branch}`;
  const known = async (commit: string | null) => (commit && (await resolveCommit(git, commit))) || null;
  const target = fetched.get(task.target) ?? local.get(task.target);
  const baseCommit = (await known(task.baseCommit)) ?? (await git.output(["merge-base", ref, target ?? "HEAD"])).trim();
  if (!target && task.stream) await git.attempt(["update-ref", `refs/heads/${task.target}`, baseCommit, ""]);
  return { baseCommit, syncedCommit: await known(task.syncedCommit), leaseCommit: await known(task.leaseCommit) };
}

/** Moves another machine's task to this clone, with its branch as last pushed. It does not create the worktree. */
export async function takeOver(services: TaskServices, task: Task): Promise<{ task: Task; warnings: string[] }> {
  const git = mainGit(services);
  const { store } = services;
  const holder = (await store.tasks.live()).find(({ branch, elsewhere }) => branch === task.branch && !elsewhere);
  if (holder && holder.id !== task.id)
    throw new ToolError("CONFLICT", `In this clone, ${task.branch} is the branch of another task, ${holder.id}.`, {
      next: "Finish that one first, or resume this in another clone.",
    });
  const branches = await readBranches(services);
  const pushed = await fetchPushed(services, task.branch);
  const [failure] = pushed.failures;
  if (failure) throw new ToolError("UNAVAILABLE", failure, { next: "Resume it once the remote can be reached." });
  // A clone that was moved to another folder counts as another machine, but it still has the unpushed branch.
  const wasHere = branches.local.has(task.branch) && existsSync(folderOf(services, task));
  if (!pushed.commit && !wasHere) throw notPushedError(task);

  const [main, ...linked] = await registeredWorktrees(git);
  if (main?.branch === task.branch)
    throw new ToolError("CONFLICT", `${task.branch} is checked out in ${main.path}.`, {
      next: "Ask the user to switch their checkout to another branch.",
    });
  const kept = linked.find(({ branch, path }) => branch === task.branch && existsSync(path))?.path;
  if (kept) await git.attempt(["worktree", "repair", kept]);
  const warnings = [
    `It was on the machine ${task.elsewhere}. Whatever was not pushed from there has stayed there.`,
    ...(await fetchBranch(services, branches, task.target)),
    ...(await catchUp(services, pushed.branches, task, kept)),
  ];
  const record = await commitsKnownHere(services, branches, task);
  const worktree = {
    path: kept ?? worktreePath(services, folderNameOf(task)),
    adopted: kept && !isOwnWorktree(services, kept) ? (1 as const) : (0 as const),
  };
  await store.tasks.update(task.id, record);
  await store.tasks.takeOver(task.id, worktree);
  await writeTaskCards(services);
  return { task: { ...task, ...record, ...worktree, elsewhere: null }, warnings };
}
