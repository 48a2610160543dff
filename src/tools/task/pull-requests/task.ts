import { ToolError } from "../../../base/errors.js";
import { clip } from "../../../base/text.js";
import { unpushedStream } from "../../../tasks/merging/push.js";
import { publicReport } from "../../../tasks/status/report.js";
import { presentPull } from "../../connectors/github/client/pulls.js";
import { githubOf, isFromFork, pullOfTask } from "../../connectors/github/target.js";
import type { CheckoutContext } from "../../tool-context.js";
import type { PushPlan } from "../push.js";
import { requireGitHub } from "./forges.js";
import { existingPull, type Plan } from "./proposing.js";

export async function planPull(pushing: PushPlan, fields: Plan["fields"], context: CheckoutContext): Promise<Plan> {
  const { taskServices } = context;
  const { task } = pushing;
  const proposal = { head: task.branch, base: task.target, title: fields.title ?? clip(task.title, 250) };
  await requireGitHub(context, proposal, "task.push");
  const github = await githubOf(context);
  const commit = await pushing.head();
  const found = await pullOfTask(context, github, task);
  if (found?.state === "open" && (await isFromFork(context, found)))
    throw new ToolError("CONFLICT", `#${found.number} comes from a fork, which this task does not push to.`, {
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
  const stream = task.stream ? await unpushedStream(taskServices, task.target) : undefined;
  return { ...proposal, github, pull, warnings, commit, fields, report, stream, pushing };
}
