import * as z from "zod";
import { readBranches, streamNames } from "../../tasks/branches.js";
import { openTasks } from "../../tasks/lookup.js";
import { streamSummary } from "../../tasks/overview.js";
import { defineTool } from "../define.js";

export default defineTool({
  name: "stream.list",
  description: "List the streams.",
  effect: "read",
  traits: { checkout: "none", runsPrograms: false },
  input: z.strictObject({}),
  example: {},
  keywords: "epics initiatives integration branches exist",
  async run(_input, { taskServices }) {
    const [branches, tasks] = await Promise.all([readBranches(taskServices), openTasks(taskServices)]);
    const streams = streamNames(branches).map(async (name) => ({
      ...(await streamSummary(taskServices, branches, name)),
      openTasks: tasks.filter(({ stream }) => stream === name).length,
    }));
    return { streams: await Promise.all(streams) };
  },
});
