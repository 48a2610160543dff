// A task starts from the remote's branch, which the local target may be behind. The task then carries other people's pushed
// commits. They must land as they are: a squash would claim their work, and make the target diverge from the remote.

import { ToolError } from "../../base/errors.js";
import { isAncestor } from "../../base/git/branches.js";
import type { Git } from "../../base/git/git.js";
import { listPaths } from "../../base/text.js";
import type { UpstreamCommit } from "../../store/merge-queue.js";

/** The newest commits of `source` that a remote's copy of `target`, or the branch that it tracks, has and `tip` lacks. */
export async function upstreamCommits(
  git: Git,
  target: string,
  tip: string,
  source: string,
): Promise<UpstreamCommit[]> {
  const tracked = (await git.output(["for-each-ref", "--format=%(upstream)", `refs/heads/${target}`])).trim();
  const patterns = [`refs/remotes/*/${target}`, ...(tracked.startsWith("refs/remotes/") ? [tracked] : [])];
  const refs = await git.output(["for-each-ref", `--no-merged=${tip}`, "--format=%(refname)", ...patterns]);
  const found: UpstreamCommit[] = [];
  for (const ref of refs.split("\n").filter(Boolean)) {
    const shared = (await git.attempt(["merge-base", "--all", source, ref])).stdout.text;
    for (const commit of shared.split("\n").filter(Boolean))
      if (!found.some((other) => other.commit === commit) && !(await isAncestor(git, commit, tip)))
        found.push({ branch: ref.slice("refs/remotes/".length), commit });
  }
  return found;
}

export const upstreamConflict = (target: string, { branch }: UpstreamCommit, files: string[]): ToolError =>
  new ToolError(
    "CONFLICT",
    `Nothing was merged: a squash must leave out this task's commits from ${branch}, but ${target} conflicts with ${branch} in ${listPaths(files)}.`,
    {
      next: `Merge with {"squash":false}. Or ask the user to pull ${branch} into ${target}, then task.sync and merge again.`,
    },
  );
