import { ToolError } from "../../../base/errors.js";
import { existingStream, fetchBranch, readBranches, STREAM_PREFIX, tipOf } from "../../../tasks/branches.js";
import { unpushedStream } from "../../../tasks/merging/push.js";
import { streamReport } from "../../../tasks/status/report.js";
import { pushRepositoryOf } from "../../connectors/github/forks.js";
import { githubOf, pullFrom } from "../../connectors/github/target.js";
import { ownTask } from "../../own-task.js";
import type { CheckoutContext } from "../../tool-context.js";
import { requireGitHub } from "./forges.js";
import { existingPull, type Plan } from "./proposing.js";

type Input = Plan["fields"] & { name?: string | undefined };

export async function planPull({ name: given, ...fields }: Input, context: CheckoutContext): Promise<Plan> {
  const { taskServices } = context;
  const branches = await readBranches(taskServices);
  const wanted = given ?? (context.task && (await ownTask(context)).stream);
  if (!wanted)
    throw new ToolError("VALIDATION_ERROR", "The call names no stream.", { next: "Pass name; see stream.list." });
  const name = existingStream(branches, wanted);
  const proposal = { head: STREAM_PREFIX + name, base: branches.defaultBranch, title: fields.title ?? name };
  await requireGitHub(context, proposal, `Push ${proposal.head} with git`);
  const github = await githubOf(context);
  for (const branch of [proposal.base, proposal.head]) await fetchBranch(taskServices, branches, branch);
  const commit = await tipOf(taskServices, branches, proposal.head);
  const report = await streamReport(taskServices, name, branches.fetched.get(proposal.base) ?? proposal.base, commit);
  if (!report)
    throw new ToolError("CONFLICT", `${proposal.head} has nothing that ${proposal.base} lacks.`, {
      next: "Merge a task into it first.",
    });
  const found = await pullFrom(context, github, proposal.head);
  if (found?.state === "merged" && found.head.sha === commit)
    throw new ToolError("CONFLICT", `#${found.number} is merged, and ${proposal.head} has nothing newer.`, {
      next: "Start a new stream for further work.",
    });
  const stream = await unpushedStream(taskServices, proposal.head, { required: true });
  const from = await pushRepositoryOf(context, github, proposal.head);
  return { ...proposal, github, from, ...existingPull(found), commit, fields, report, stream };
}
