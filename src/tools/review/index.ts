import * as z from "zod";
import { resolveCommit } from "../../base/git/git.js";
import { MAX_TIMEOUT_SECONDS } from "../../catalog/entry.js";
import { forkPoint } from "../../tasks/overview.js";
import { commandsOf, reviewChecks, stepsFootprint, withSetup } from "../../tasks/verification/detect.js";
import { review } from "../../tasks/verification/review.js";
import { defineTool } from "../define.js";
import { ownTask } from "../own-task.js";
import { sandboxInput } from "../sandbox-input.js";

const run = defineTool({
  name: "review.run",
  description: "Find secrets, markers, large files and lint in your changes.",
  effect: "write",
  input: z.strictObject(sandboxInput),
  example: {},
  notes:
    "It separates what the task introduced from what was there before. Outside a task, it reviews the uncommitted changes.",
  keywords: "linter type checker mistakes before merging leaked",
  timeout: MAX_TIMEOUT_SECONDS,
  plan: (_input, { settings, mainCheckout, root }) => reviewChecks(settings, mainCheckout, root),
  footprint: (linters, { settings }) => stepsFootprint(withSetup(linters, settings)),
  preview: (linters, context) =>
    `In ${context.root}, scan the changes and run:\n${commandsOf(linters).join("\n") || "no linter"}`,
  async run(linters, context) {
    const { taskServices, workplace, task } = context;
    const base = task
      ? await forkPoint(taskServices, await ownTask(context))
      : await resolveCommit(context.git, "HEAD");
    return review(taskServices, workplace, base, linters);
  },
});

export default [run];
