import * as z from "zod";
import { openTasks } from "../../tasks/lookup.js";
import { statusOfTask } from "../../tasks/status/task-status.js";
import { defineTool } from "../define.js";
import { refreshPulls } from "./refresh-pulls.js";

export default defineTool({
  name: "task.list",
  description: "List the open tasks of all agents.",
  effect: "read",
  traits: { checkout: "none", runsPrograms: false },
  input: z.strictObject({
    stream: z.string().optional(),
    disk: z.boolean().optional().describe("Also measure each worktree, which takes a while."),
    pullRequests: z.boolean().optional().describe("Also ask GitHub for each one's checks and unresolved threads."),
  }),
  example: {},
  keywords: "who is working on what in progress others",
  async run({ stream, disk, pullRequests }, context) {
    const { taskServices } = context;
    const wanted = async () =>
      (await openTasks(taskServices)).filter((task) => !stream || task.stream === stream || task.target === stream);
    const { pulls, warnings = [] } = pullRequests
      ? await refreshPulls(context, await wanted(), { mergeStatus: true })
      : {};
    const tasks = (await wanted()).map(async (task) => {
      const pullRequest = pulls?.get(task.id);
      return { ...(await statusOfTask(taskServices, task, { disk })), ...(pullRequest && { pullRequest }) };
    });
    return { tasks: await Promise.all(tasks), ...(warnings.length > 0 && { warnings }) };
  },
});
