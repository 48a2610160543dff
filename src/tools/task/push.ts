import { pushAddresses } from "../../base/git/remotes.js";
import { clip } from "../../base/text.js";
import { lazy } from "../../base/waiting.js";
import { readBranches } from "../../tasks/branches.js";
import { commitToDeliver } from "../../tasks/merging/deliver.js";
import { leaseFor, pushTask, remoteFor } from "../../tasks/merging/push.js";
import { deliveryOf, describeDelivery } from "../../tasks/review/delivery.js";
import { verifyChecks } from "../../tasks/verification/detect.js";
import { defineTool, type Shown } from "../define.js";
import { ownTask } from "../own-task.js";
import type { CheckoutContext } from "../tool-context.js";
import { forceInput } from "./force-input.js";

export async function planPush({ force = false }: { force?: boolean | undefined }, context: CheckoutContext) {
  const { taskServices } = context;
  const task = await ownTask(context);
  // This is lazy, so that if policy denies the push, the caller hears that and is not first told to verify.
  const head = lazy(async () => {
    await remoteFor(taskServices, task.branch);
    return commitToDeliver(taskServices, task, { force, quickWillDo: true });
  });
  return { task, force, head, lease: await leaseFor(taskServices, task) };
}

export type PushPlan = Awaited<ReturnType<typeof planPush>>;

export async function previewPush(
  { task, lease, force, ...plan }: PushPlan,
  { taskServices, git, settings, mainCheckout }: CheckoutContext,
): Promise<Shown> {
  const remote = await remoteFor(taskServices, task.branch);
  const head = await plan.head();
  const address = (await pushAddresses(git, remote)).join(" and ");
  const checks = [true, false].flatMap((quick) => verifyChecks(settings, mainCheckout, task.path, quick));
  const distinct = checks.filter(
    (check, index) => checks.findIndex(({ command }) => command === check.command) === index,
  );
  // A fork often lags behind its upstream. Those commits go along, but are not the task's work.
  const { remote: upstream } = await readBranches(taskServices);
  const published = [...new Set([remote, upstream])].map((name) => `--remotes=${name}`);
  const delivery = await deliveryOf(taskServices, { kind: "push", into: remote, to: head }, published, distinct);
  const replacing = lease
    ? [`It replaces ${lease.replaces}, under a lease.`, ...lease.losses.map((loss) => `It ${loss}`)]
    : [];
  const sections = [
    `Push ${task.branch} at ${head} to ${remote} (${address}):`,
    replacing.join("\n"),
    upstream !== remote && `It also carries any commits of ${upstream} that it builds on and ${remote} lacks.`,
    await describeDelivery(taskServices, delivery),
  ];
  const how = lease?.losses.length ? ", over commits that are there" : force ? ", without passed checks" : "";
  return {
    title: `Push '${clip(task.title, 150)}' to ${remote}${how}?`,
    text: sections.filter(Boolean).join("\n\n"),
    delivery,
  };
}

export default defineTool({
  name: "task.push",
  description: "Push this task's verified branch.",
  effect: "publish",
  input: forceInput("go without a passed verification"),
  example: {},
  notes:
    "After a rebase or an amend it replaces the commits that were rewritten, under a lease; that is destructive where it drops a commit or rewrites someone else's. force overwrites nothing.",
  keywords: "upload share remote origin publish",
  timeout: 600,
  plan: planPush,
  footprint: ({ force, lease }) => ({
    ...(lease?.losses.length && { effect: "destructive" }),
    runs: "hooks",
    isOnePerTask: true,
    grant: "publish a task's own branch",
    ...(force && { overrules: "the need for a passed verification" }),
  }),
  preview: previewPush,
  async run({ task, head }, context) {
    const commit = await head();
    const warnings = task.pullRequest
      ? await (await import("./pull-requests/auto-merge.js")).endAutoMergeOfTask(context, task, commit)
      : [];
    const pushed = await pushTask(context.taskServices, task, commit, { mayLose: context.effect === "destructive" });
    return { ...pushed, ...(warnings.length > 0 && { warnings }) };
  },
});
