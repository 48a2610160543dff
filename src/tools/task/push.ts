import { lazy } from "../../base/waiting.js";
import { commitToDeliver, describeDelivery } from "../../tasks/merging/deliver.js";
import { leaseFor, pushTask, remoteFor } from "../../tasks/merging/push.js";
import { forkPoint } from "../../tasks/overview.js";
import { defineTool } from "../define.js";
import { ownTask } from "../own-task.js";
import type { CheckoutContext } from "../tool-context.js";
import { forceInput } from "./force-input.js";

export async function planPush({ force = false }: { force?: boolean | undefined }, context: CheckoutContext) {
  const { taskServices } = context;
  const task = await ownTask(context);
  // This is lazy, so that if policy denies the push, the caller hears that and is not first told to verify.
  const head = lazy(async () => {
    await remoteFor(taskServices);
    return commitToDeliver(taskServices, task, { force, quickWillDo: true });
  });
  return { task, force, head, lease: await leaseFor(taskServices, task) };
}

export type PushPlan = Awaited<ReturnType<typeof planPush>>;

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
    grant: "publish a task's own branch",
    ...(force && { overrules: "the need for a passed verification" }),
  }),
  async preview({ task, lease, ...plan }, { taskServices, git }) {
    const remote = await remoteFor(taskServices);
    const head = await plan.head();
    const base = await forkPoint(taskServices, task, { withParent: true });
    const others = await git.output(["log", "-50", "--format=%h %s", base, "--not", `--remotes=${remote}`]);
    const address = (await git.output(["remote", "get-url", "--push", remote])).trim();

    const replacing = lease
      ? [`It replaces ${lease.replaces}, under a lease.`, ...lease.losses.map((loss) => `It ${loss}`)]
      : [];
    const sections = [
      replacing.join("\n"),
      await describeDelivery(taskServices, task, head),
      others && `With these, from its base, which ${remote} lacks:\n${others.trimEnd()}`,
    ].filter(Boolean);
    return `Push ${task.branch} at ${head} to ${remote} (${address}):\n\n${sections.join("\n\n")}`;
  },
  run: async ({ task, head }, { taskServices, effect }) =>
    pushTask(taskServices, task, await head(), { mayLose: effect === "destructive" }),
});
