import { ToolError } from "../../../base/errors.js";
import { clip } from "../../../base/text.js";
import { unpushedStream } from "../../../tasks/merging/push.js";
import { publicReport } from "../../../tasks/status/report.js";
import type { GitHub } from "../../connectors/github/client/client.js";
import { presentPull } from "../../connectors/github/client/pulls.js";
import { isSameRepository } from "../../connectors/github/client/remote.js";
import { pushesTo, pushRepositoryOf, staleBaseWarning } from "../../connectors/github/forks.js";
import { githubOf, pullOfTask } from "../../connectors/github/target.js";
import { path } from "../../connectors/http/transfer.js";
import type { CheckoutContext } from "../../tool-context.js";
import type { PushPlan } from "../push.js";
import { requireGitHub } from "./forges.js";
import { existingPull, type Plan } from "./proposing.js";

/** A stream is pushed to the fork, but the base of a pull request must be in the repository that gets it. */
async function requireStream(github: GitHub, branch: string): Promise<void> {
  await github.text({ path: path`/branches/${branch}` }).catch((error: unknown) => {
    if (!(error instanceof ToolError) || error.code !== "NOT_FOUND") throw error;
    throw new ToolError("CONFLICT", `${github.repository} has no ${branch}, and this clone pushes to a fork.`, {
      next: "task.merge into the stream, and then propose all of it with stream.pr.",
    });
  });
}

export async function planPull(pushing: PushPlan, fields: Plan["fields"], context: CheckoutContext): Promise<Plan> {
  const { taskServices } = context;
  const { task } = pushing;
  const proposal = { head: task.branch, base: task.target, title: fields.title ?? clip(task.title, 250) };
  await requireGitHub(context, proposal, "task.push");
  const github = await githubOf(context);
  const commit = await pushing.head();
  const found = await pullOfTask(context, github, task);
  if (found?.state === "open" && (found.head.ref !== task.branch || !(await pushesTo(context, github, found))))
    throw new ToolError("CONFLICT", `#${found.number} comes from a fork or a branch that this task does not push to.`, {
      next: `Suggest the change with review.submit; or, for a pull request of your own, task.start with base "${task.id}".`,
    });
  if (found?.state === "merged" && found.head.sha === commit)
    throw new ToolError("CONFLICT", `#${found.number} is merged, and the task has nothing newer.`, {
      next: "task.finish.",
      data: presentPull(found),
    });
  if (commit === task.baseCommit && task.ownsBranch && !found && task.syncedCommit)
    throw new ToolError("CONFLICT", "The task has no commit of its own.", {
      next: "Make the change, verify, and git.commit.",
    });
  const { pull, warnings } = existingPull(found);
  const parent = task.parent && (await taskServices.store.tasks.get(task.parent));
  if (parent && parent.status === "open" && !parent.mergedAt && !parent.landedCommit)
    warnings.push(
      `It also holds the commits of ${parent.id} (${parent.title}), which it builds on, until those are merged.`,
    );
  const report = await publicReport(taskServices, task);
  const from = await pushRepositoryOf(context, github, task.branch);
  const isFork = !isSameRepository(from, github.repository);
  if (isFork && task.stream && !pull) await requireStream(github, task.target);
  if (isFork && !pull) warnings.push(...(await staleBaseWarning(context, github, task.target)));
  const stream = task.stream && !isFork ? await unpushedStream(taskServices, task.target) : undefined;
  return { ...proposal, github, from, pull, warnings, commit, fields, report, stream, pushing };
}
