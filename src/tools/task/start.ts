import * as z from "zod";
import { LONGEST_TIMEOUT_SECONDS } from "../../catalog/entry.js";
import { howSetupRuns } from "../../tasks/detect.js";
import { startTask } from "../../tasks/start.js";
import { defineTool } from "../define.js";
import { refInput } from "../git/arguments.js";
import { enterOpened, originInput, titleInput } from "./opened.js";

export default defineTool({
  name: "task.start",
  description: "Start a task: a branch and a worktree of your own.",
  effect: "write",
  input: z.strictObject({
    title: titleInput,
    ...originInput,
    branch: refInput.describe("The branch to use, new or existing."),
  }),
  example: { title: "Retry failed uploads" },
  notes: "Pass its taskSession beside input in every later call.",
  keywords: "begin new work isolated parallel workspace feature",
  timeout: LONGEST_TIMEOUT_SECONDS,
  footprint: (_input, { settings }) => howSetupRuns(settings),
  run: async (input, context) =>
    enterOpened(await startTask(context.workshop, { ...input, title: context.mask(input.title.trim()) }), context),
});
