import { deliverable, leaseFor, pushTask, remoteFor } from "../../tasks/deliver.js";
import { defineTool } from "../define.js";
import { describeDelivery, forceInput, ownTask } from "./own-task.js";

export default defineTool({
  name: "task.push",
  description: "Push this task's verified branch.",
  effect: "publish",
  input: forceInput("go without a passed verification"),
  example: {},
  notes:
    "After a rebase by task.sync it replaces the commits that were rewritten, under a lease. It overwrites nothing else, with force or without.",
  keywords: "upload share remote origin publish",
  timeout: 600,
  footprint: ({ force }) => ({
    grant: "publish a task's own branch",
    ...(force && { overrules: "the need for a passed verification" }),
  }),
  async preview({ force }, context) {
    const [{ workshop, git }, task] = [context, await ownTask(context)];
    const remote = await remoteFor(workshop);
    const head = await deliverable(workshop, task, { force, quickWillDo: true });
    const address = (await git.output(["remote", "get-url", "--push", remote])).trim();
    const replaced = await leaseFor(workshop, task, head);
    const lease = replaced ? `, replacing ${replaced}, which the task has rebased` : "";
    return `Push ${task.branch} at ${head} to ${remote} (${address})${lease}:\n\n${await describeDelivery(context, task, head)}`;
  },
  run: async ({ force = false }, context) => pushTask(context.workshop, await ownTask(context), force),
});
