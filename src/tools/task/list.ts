import * as z from "zod";
import { openTasks } from "../../tasks/lookup.js";
import { diskBytes, statusOfTasks } from "../../tasks/status/task-status.js";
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
    const open = await wanted();
    const [statuses, sizes] = await Promise.all([
      statusOfTasks(taskServices, open),
      Promise.all(disk ? open.map((task) => diskBytes(taskServices, task)) : []),
    ]);
    const tasks = statuses.map((status, index) => {
      const pullRequest = pulls?.get(status.taskSession);
      return { ...status, ...(disk && { diskBytes: sizes[index] }), ...(pullRequest && { pullRequest }) };
    });
    return { tasks, ...(warnings.length > 0 && { warnings }) };
  },
});
