import * as z from "zod";
import { LONGEST_TIMEOUT_SECONDS } from "../../catalog/entry.js";
import { forkPoint } from "../../tasks/status/overview.js";
import { commandsOf, howTheyRun, reviewChecks } from "../../tasks/verification/detect.js";
import { review } from "../../tasks/verification/review.js";
import type { BuiltinContext } from "../context.js";
import { defineTool } from "../define.js";
import { ownTask } from "../task/own-task.js";

const lintersFor = ({ settings, mainCheckout, root }: BuiltinContext) => reviewChecks(settings, mainCheckout, root);

export default defineTool({
  name: "review.run",
  description: "Find secrets, markers, large files and lint in your changes.",
  effect: "write",
  input: z.strictObject({}),
  example: {},
  notes:
    "It separates what the task introduced from what was there before. Outside a task, it reviews the uncommitted changes.",
  keywords: "linter type checker mistakes before merging leaked",
  timeout: LONGEST_TIMEOUT_SECONDS,
  footprint: (_input, context) => howTheyRun(lintersFor(context)),
  preview: (_input, context) =>
    `In ${context.root}, scan the changes and run:\n${commandsOf(lintersFor(context)).join("\n") || "no linter"}`,
  async run(_input, context) {
    const { workshop, place, task } = context;
    return review(
      workshop,
      place,
      task
        ? await forkPoint(workshop, await ownTask(context))
        : (await context.git.output(["rev-parse", "HEAD"])).trim(),
      commandsOf(lintersFor(context)),
    );
  },
});
