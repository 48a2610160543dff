import { ToolError } from "../../base/errors.js";
import { resolveCommit } from "../../base/git/git.js";
import { operationInProgress } from "../../base/git/status.js";
import { isMerged } from "../../tasks/life-cycle/recovery.js";
import type { BuiltinContext } from "../tool-context.js";

/** Throws unless the last commit is the branch's own to replace. If a task has pushed it, lets its next push replace that too. */
export async function prepareAmend(
  { git, task: id, store, taskServices }: BuiltinContext,
  branch: string | null,
): Promise<void> {
  const refuse = (why: string) =>
    new ToolError("CONFLICT", `Nothing was amended: ${why}.`, { next: "Commit without amend." });
  const head = await resolveCommit(git, "HEAD");
  if (!head) throw refuse("there is no commit yet");
  const { inProgress } = await operationInProgress(git);
  if (inProgress) throw refuse(`a ${inProgress} is unfinished`);
  const task = id ? await store.tasks.get(id) : undefined;
  const holders = (
    await git.output([
      "for-each-ref",
      "--contains",
      head,
      "--format=%(refname)",
      "refs/heads",
      "refs/remotes",
      "refs/tags",
    ])
  ).split("\n");
  const isOwnPush = (ref: string) => task !== undefined && ref.replace(/^refs\/remotes\/[^/]+\//, "") === branch;
  const [other] = holders.filter((ref) => ref && ref !== `refs/heads/${branch}` && !isOwnPush(ref));
  if (other) throw refuse(`the last commit is also in ${other.replace(/^refs\/\w+\//, "")}`);
  if (task && (head === task.baseCommit || (await isMerged(taskServices, task, head))))
    throw refuse(`the last commit is not one that this task has yet to merge`);
  if (task && holders.some(isOwnPush)) await store.tasks.update(task.id, { leaseCommit: head });
}
