import { ToolError } from "../../base/errors.js";
import { clip } from "../../base/text.js";
import { pushStream, unpushedStream } from "../../tasks/merging/push.js";
import { publicReport } from "../../tasks/status/report.js";
import { presentPull } from "../connectors/github/client/pulls.js";
import { githubOf, isFromFork, pullOfTask } from "../connectors/github/target.js";
import type { BuiltinContext } from "../context.js";
import { oncePerCall } from "../shown.js";
import { ownTask } from "../task/own-task.js";
import push, { headToPush } from "../task/push.js";
import { requireGitHub } from "./forges.js";
import { describePlan, type Plan, propose, standingOn } from "./proposing.js";

type Input = Plan["wording"] & { force?: boolean | undefined };

const planOf = oncePerCall(async ({ force, ...wording }: Input, context) => {
  const { workshop } = context;
  const task = await ownTask(context);
  const proposal = { head: task.branch, base: task.target, title: wording.title ?? clip(task.title, 250) };
  await requireGitHub(context, proposal, "task.push");
  const github = await githubOf(context);
  const commit = await headToPush(force, context);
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
  const { pull, warnings } = standingOn(found);
  const parent = task.parent && (await workshop.store.tasks.get(task.parent));
  if (parent && parent.status === "open" && !parent.mergedAt && !parent.landedCommit)
    warnings.push(
      `It also holds the commits of ${parent.id} (${parent.title}), which it builds on, until those are merged.`,
    );
  const plan: Plan = {
    ...proposal,
    github,
    pull,
    warnings,
    commit,
    wording,
    report: await publicReport(workshop, task),
  };
  return { task, plan, stream: task.stream ? await unpushedStream(workshop, task.target) : undefined };
});

export async function preview(input: Input, context: BuiltinContext): Promise<string> {
  const { plan, stream } = await planOf(input, context);
  return [stream?.description, await push.preview?.(input, context), await describePlan(plan, context)]
    .filter(Boolean)
    .join("\n\n");
}

export async function run(input: Input, context: BuiltinContext) {
  const { task, plan, stream } = await planOf(input, context);
  if (stream) await pushStream(context.workshop, stream);
  await push.run(input, context);
  const result = await propose(plan, context);
  await context.store.tasks.update(task.id, { pullRequest: result.number });
  return result;
}
