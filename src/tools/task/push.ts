import { deliverable } from "../../tasks/merging/deliver.js";
import { leaseFor, pushTask, remoteFor } from "../../tasks/merging/push.js";
import { forkPoint } from "../../tasks/status/overview.js";
import { defineTool } from "../define.js";
import { oncePerCall } from "../shown.js";
import { describeDelivery, forceInput, ownTask } from "./own-task.js";

export const headToPush = oncePerCall(async (force: boolean | undefined, context) => {
  await remoteFor(context.workshop);
  return deliverable(context.workshop, await ownTask(context), { force, quickWillDo: true });
});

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
  footprint: async ({ force }, context) => ({
    ...((await leaseFor(context.workshop, await ownTask(context)))?.losses.length && { effect: "destructive" }),
    grant: "publish a task's own branch",
    ...(force && { overrules: "the need for a passed verification" }),
  }),
  async preview({ force }, context) {
    const { workshop, git } = context;
    const task = await ownTask(context);
    const remote = await remoteFor(workshop);
    const head = await headToPush(force, context);
    const base = await forkPoint(workshop, task, { withParent: true });
    const others = await git.output(["log", "-50", "--format=%h %s", base, "--not", `--remotes=${remote}`]);
    const address = (await git.output(["remote", "get-url", "--push", remote])).trim();
    const lease = await leaseFor(workshop, task);
    const replacing = lease
      ? [`It replaces ${lease.replaces}, under a lease.`, ...lease.losses.map((loss) => `It ${loss}`)]
      : [];
    const parts = [
      replacing.join("\n"),
      await describeDelivery(context, task, head),
      others && `With these, from its base, which ${remote} lacks:\n${others.trimEnd()}`,
    ].filter(Boolean);
    return `Push ${task.branch} at ${head} to ${remote} (${address}):\n\n${parts.join("\n\n")}`;
  },
  run: async ({ force }, context) =>
    pushTask(context.workshop, await ownTask(context), await headToPush(force, context), {
      mayLose: context.effect === "destructive",
    }),
});
