import * as z from "zod";
import { MAX_TIMEOUT_SECONDS } from "../../catalog/entry.js";
import { syncTask } from "../../tasks/merging/sync.js";
import { stepsFootprint } from "../../tasks/verification/detect.js";
import { defineTool } from "../define.js";
import { refInput } from "../git/arguments.js";
import { ownTask } from "../own-task.js";
import { sandboxInput } from "../sandbox-input.js";

export default defineTool({
  name: "task.sync",
  description: "Bring the latest of its base into this task.",
  effect: "write",
  traits: { checksOutFiles: true },
  input: z.strictObject({
    from: refInput.describe("Another branch to bring in, such as main or origin/NAME."),
    rebase: z.boolean().optional().describe("Rebase rather than merge; by default as [tasks] sync says."),
    abort: z.boolean().optional().describe("Undo the merge or rebase that a conflict has stopped."),
    ...sandboxInput,
  }),
  example: {},
  notes:
    "Conflicts are left marked in the worktree: resolve them, then call it again. It runs setup again where a lock file has changed.",
  keywords: "update pull catch up behind target merge continue",
  timeout: MAX_TIMEOUT_SECONDS,
  footprint: (_input, { settings }) => stepsFootprint(settings.tasks.setup),
  run: async (input, context) => syncTask(context.taskServices, await ownTask(context), input),
});
