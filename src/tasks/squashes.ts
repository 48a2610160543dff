// A squash puts a task's changes into its target without its commits, so git alone cannot tell that they have landed.

import { isAncestor } from "../base/git/branches.js";
import { type Git, resolveCommit } from "../base/git/git.js";
import type { Task } from "../store/work.js";
import { mainGit, type TaskServices } from "./services.js";

/** The ids of the tasks that may share commits with a task: the first one of its stack, and all that build on that. */
async function stackOf({ store }: TaskServices, task: Task): Promise<Set<string>> {
  let first = task.id;
  for (let { parent } = task; parent; parent = (await store.tasks.get(parent))?.parent ?? null) first = parent;
  const stack = new Set([first]);
  for (const id of stack) for (const child of await store.tasks.childrenOf(id)) stack.add(child.id);
  return stack.add(task.id);
}

/** The commits of the tasks in a task's stack that were squashed into the history of `tip`. Newest first. */
export async function squashedInto(services: TaskServices, task: Task, tip: string): Promise<string[]> {
  const git = mainGit(services);
  const lists = await Promise.all([...(await stackOf(services, task))].map((id) => services.store.merges.list(id)));
  const squashed: string[] = [];
  for (const { result, source, toCommit } of lists.flat().sort((a, b) => b.createdAt - a.createdAt)) {
    if (result !== "squashed" || !toCommit) continue;
    const areHere = (await resolveCommit(git, source)) && (await resolveCommit(git, toCommit));
    if (areHere && (await isAncestor(git, toCommit, tip))) squashed.push(source);
  }
  return squashed;
}

/** Those of the squashed commits that share work with `source` which the history of `tip` lacks. */
export async function sharingWork(git: Git, tip: string, source: string, squashed: string[]): Promise<string[]> {
  const sharing: string[] = [];
  for (const commit of squashed) {
    const shared = (await git.attempt(["merge-base", commit, source])).stdout.text.trim();
    if (shared && !(await isAncestor(git, shared, tip))) sharing.push(commit);
  }
  return sharing;
}

/** A commit with the files of `tip` and the squashed commits among its parents. Merging with it does not apply their changes again. */
export async function withSquashed(git: Git, tip: string, squashed: string[]): Promise<string> {
  if (squashed.length === 0) return tip;
  const parents = [...new Set([tip, ...squashed])].flatMap((commit) => ["-p", commit]);
  return (
    await git.output(["commit-tree", `${tip}^{tree}`, ...parents, "-m", "Join the commits that were squashed"])
  ).trim();
}
