import * as z from "zod";
import { writeReport } from "../../tasks/status/report.js";
import { defineTool } from "../define.js";
import { ownTask } from "../own-task.js";

export default defineTool({
  name: "task.report",
  description:
    "Write this task's report as a Markdown artifact: goal, changes, verification, review, approvals and calls.",
  effect: "write",
  traits: { checkout: "none", runsPrograms: false },
  input: z.strictObject({}),
  example: {},
  keywords: "summary write-up what was done",
  run: async (_input, context) => writeReport(context.taskServices, await ownTask(context)),
});
