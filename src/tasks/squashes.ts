// A squash puts a task's changes into its target without its commits, so git alone cannot tell that they have landed.

import { isAncestor } from "../base/git/branches.js";
import { type Git, resolveCommit } from "../base/git/git.js";
import type { Task } from "../store/work.js";
import { mainGit, type TaskServices } from "./services.js";

/** The commits of a task, and of the tasks that it builds on, which were squashed into the history of `tip`. Newest first. */
export async function squashedInto(services: TaskServices, task: Task, tip: string): Promise<string[]> {
  const git = mainGit(services);
  const squashed: string[] = [];
  for (
    let each: Task | undefined = task;
    each;
    each = each.parent ? await services.store.tasks.get(each.parent) : undefined
  )
    for (const { result, source, toCommit } of (await services.store.merges.list(each.id)).toReversed()) {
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
