import { LONGEST_TIMEOUT_SECONDS } from "../../catalog/entry.js";
import { deliverable, mergeTask, refuseLocalMerge } from "../../tasks/deliver.js";
import { howTheyRun, verifyChecks } from "../../tasks/detect.js";
import { streamEffect, teamRemote } from "../../tasks/team-branch.js";
import { defineTool } from "../define.js";
import { describeDelivery, forceInput, ownTask } from "./own-task.js";

export default defineTool({
  name: "task.merge",
  description: "Merge this verified task into its target.",
  effect: "publish",
  input: forceInput("go without a passed verification"),
  example: {},
  notes:
    "Into a stream it is a write. Merges take turns, and the merged result is verified before the branch moves. It is pushed only where machines share a store.",
  keywords: "land integrate ship deliver main queue",
  timeout: LONGEST_TIMEOUT_SECONDS,
  async footprint({ force }, context) {
    refuseLocalMerge(context.workshop);
    const { stream, path } = await ownTask(context);
    const effect = stream ? await streamEffect(context.workshop) : "publish";
    return force
      ? { effect, overrules: "the need for a passed verification" }
      : { effect, ...howTheyRun(verifyChecks(context.settings, context.mainCheckout, path)) };
  },
  async preview({ force }, context) {
    const task = await ownTask(context);
    const head = await deliverable(context.workshop, task, { force });
    const remote = await teamRemote(context.workshop);
    return `Merge ${task.branch} at ${head} into ${task.target}${remote ? `, and push that to ${remote}` : ""}:\n\n${await describeDelivery(context, task, head)}`;
  },
  run: async ({ force = false }, context) => mergeTask(context.workshop, await ownTask(context), force),
});
