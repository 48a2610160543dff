import * as z from "zod";
import { openTasks } from "../../tasks/lookup.js";
import { triage } from "../../tasks/triage.js";
import { defineTool } from "../define.js";

export default defineTool({
  name: "task.list",
  description: "List the open tasks of all agents.",
  effect: "read",
  input: z.strictObject({
    stream: z.string().optional(),
    disk: z.boolean().optional().describe("Also measure each worktree, which takes a while."),
  }),
  example: {},
  keywords: "who is working on what in progress others",
  async run({ stream, disk }, { workshop }) {
    const open = (await openTasks(workshop)).filter(
      (task) => !stream || task.stream === stream || task.target === stream,
    );
    return { tasks: await Promise.all(open.map((task) => triage(workshop, task, { disk }))) };
  },
});
