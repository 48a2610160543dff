import * as z from "zod";
import { ToolError } from "../../../base/errors.js";
import { isAncestor } from "../../../base/git/branches.js";
import { resolveCommit } from "../../../base/git/git.js";
import { plural } from "../../../base/text.js";
import { defineTool } from "../../define.js";
import type { CheckoutContext } from "../../tool-context.js";
import { ReplyError } from "../http/http.js";
import { path } from "../http/transfer.js";
import { enableAutoMerge, enqueue, mergeStatusOf, queueOf } from "./client/merging.js";
import { getPull, getSettledPull } from "./client/pulls.js";
import { pushesTo } from "./forks.js";
import { readRepository } from "./repository.js";
import { pullInput, targetOf } from "./target.js";

const input = z.strictObject({
  ...pullInput,
  method: z
    .enum(["squash", "merge", "rebase"])
    .optional()
    .describe("By default, the first of these that the repository allows."),
  headCommit: z
    .string()
    .regex(/^[\da-f]{7,64}$/)
    .optional()
    .describe("Refuse if its head is any other commit."),
  auto: z.boolean().optional().describe("If checks or reviews are outstanding, have GitHub merge it once they pass."),
});

/** The merge states in which GitHub merges at once, and refuses to turn auto-merge on. */
const READY_STATES = ["clean", "has_hooks", "unstable"];
const LATER_PUSHES =
  "A later task.push or task.pr turns auto-merge off. GitHub keeps it on after any other push by someone with write access.";

async function planMerge(wanted: z.output<typeof input>, context: CheckoutContext) {
  const { github, number } = await targetOf(wanted, context);
  const pull = await (wanted.auto ? getSettledPull : getPull)(github, number);
  if (pull.state !== "open" || pull.draft)
    throw new ToolError("CONFLICT", `#${number} is ${pull.state === "open" ? "a draft" : pull.state}.`, {
      next:
        pull.state === "merged"
          ? "If it is a task's, task.finish that."
          : "Change that with pr.update, if the user wants it merged.",
    });
  if (!pull.head.sha.startsWith(wanted.headCommit ?? ""))
    throw new ToolError("CONFLICT", `The head of #${number} is now ${pull.head.sha}.`, {
      next: "Look at what was added, with pr.diff.",
    });
  const [queue, repository] = await Promise.all([queueOf(github, number), readRepository(github)]);
  if (queue.isInMergeQueue)
    throw new ToolError("CONFLICT", `#${number} is already in the merge queue.`, {
      next: "Wait until pr.view shows it as merged.",
    });
  const waits = Boolean(wanted.auto) && !READY_STATES.includes(pull.mergeable_state ?? "");
  if (waits && repository.allowsAutoMerge === false)
    throw new ToolError("CONFLICT", `${github.repository} does not allow auto-merge.`, {
      next: "Merge without auto, once pr.checks has passed and the reviews are in.",
    });
  const method = wanted.method ?? repository.mergeMethods[0] ?? "merge";
  const local = await resolveCommit(context.git, `refs/heads/${pull.head.ref}`).catch(() => undefined);
  const isAhead = local && local !== pull.head.sha && (await isAncestor(context.git, pull.head.sha, local));
  const warning = `The local ${pull.head.ref} has newer commits, which are not pushed and not part of this.`;
  const hasQueue = queue.isMergeQueueEnabled;
  const warnings = [
    ...(isAhead ? [warning] : []),
    ...(hasQueue && wanted.method ? ["The merge queue has its own method, so method is not used."] : []),
  ];
  return { github, pull, method, hasQueue, waits, warnings };
}

type Plan = Awaited<ReturnType<typeof planMerge>>;

function describeAction({ github, pull, method, hasQueue, waits }: Plan): string {
  const name = `${github.repository}#${pull.number}`;
  const action = hasQueue
    ? `Enqueue ${name} in the merge queue of ${pull.base.ref}`
    : `Merge ${name} into ${pull.base.ref}, by ${method}`;
  return `${action}, at ${pull.head.sha}${waits ? ", once its checks and reviews allow (auto-merge)" : ""}:`;
}

async function carryOut({ github, pull, method, hasQueue, waits }: Plan, context: CheckoutContext) {
  const { store } = context;
  const next = "It is not merged yet, and GitHub may still reject it. pr.view shows when it is merged.";
  if (waits) {
    // A task's push turns auto-merge off again, but only for a pull request that the task knows.
    const task = (await store.tasks.live()).find(({ branch, pullRequest }) => branch === pull.head.ref && !pullRequest);
    if (task && (await pushesTo(context, github, pull)))
      await store.tasks.update(task.id, { pullRequest: pull.number });
    await enableAutoMerge(github, pull, method);
    return { merged: false, autoMerge: true, ...(!hasQueue && { method }), next };
  }
  if (hasQueue) return { merged: false, queued: true, position: await enqueue(github, pull), next };
  const body = { sha: pull.head.sha, merge_method: method };
  const request = { method: "PUT", path: path`/pulls/${pull.number}/merge`, body };
  return { merged: true, method, commit: (await github.json(request, z.object({ sha: z.string() }))).sha };
}

export default defineTool({
  name: "github.pr.merge",
  description: "Merge a pull request on GitHub, at the head commit that the user approves.",
  effect: "destructive",
  input,
  example: { number: 12, method: "squash" },
  notes:
    "If the head moves after the approval, it asks again. Where the base has a merge queue, it enqueues, and merged is false. It deletes no branch.",
  keywords: "enqueue auto-merge",
  plan: planMerge,
  async preview(plan) {
    const { github, pull, waits, warnings } = plan;
    const mergeStatus = await mergeStatusOf(github, pull).catch(() => undefined);
    return [
      describeAction(plan),
      `${pull.title}\n${pull.html_url}`,
      `${plural(pull.changed_files ?? 0, "file")}, +${pull.additions} -${pull.deletions}`,
      mergeStatus
        ? `Checks: ${mergeStatus.checks}. Unresolved threads: ${mergeStatus.unresolvedThreads}.`
        : "Its checks could not be read.",
      ...(waits ? [LATER_PUSHES] : []),
      ...warnings,
    ].join("\n");
  },
  async run(plan, context) {
    const { pull, waits, warnings } = plan;
    const outcome = await carryOut(plan, context).catch((error: unknown) => {
      const isRefusal = error instanceof ReplyError && [200, 405].includes(error.reply.status);
      if (!isRefusal || waits || pull.mergeable_state !== "blocked") throw error;
      throw new ToolError("CONFLICT", error.message, {
        next: "If it only waits for checks or reviews, pass auto: true, and GitHub merges it after them.",
      });
    });
    return {
      number: pull.number,
      ...outcome,
      into: pull.base.ref,
      headCommit: pull.head.sha,
      ...(warnings.length > 0 && { warnings }),
    };
  },
});
