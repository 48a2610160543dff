import * as z from "zod";
import { MAX_TIMEOUT_SECONDS } from "../../catalog/entry.js";
import { commandsOf, stepsFootprint, verifyChecks } from "../../tasks/verification/detect.js";
import { verifyTree } from "../../tasks/verification/verification.js";
import { defineTool } from "../define.js";
import { sandboxInput } from "../sandbox-input.js";

const verify = defineTool({
  name: "verify",
  description: "Run the project's checks, and stamp the files that passed.",
  effect: "write",
  input: z.strictObject({
    quick: z.boolean().optional().describe("Only [verify] quick, which is enough for a push."),
    fresh: z.boolean().optional().describe("Also run the checks whose paths are unchanged since they passed."),
    ...sandboxInput,
  }),
  example: {},
  notes:
    "task.push and task.merge need a stamp for exactly the files that they deliver. Committing does not void it; editing does. It may wait for its turn, or join a run on the same files.",
  keywords: "test suite ci does it work green",
  timeout: MAX_TIMEOUT_SECONDS,
  plan: ({ quick, fresh }, { settings, mainCheckout, root }) => ({
    checks: verifyChecks(settings, mainCheckout, root, quick),
    fresh,
  }),
  footprint: ({ checks }) => stepsFootprint(checks),
  preview: ({ checks }, { root }) =>
    `In ${root}, run:\n${commandsOf(checks).join("\n") || "nothing: there are no checks"}`,
  async run({ checks, fresh }, { taskServices, workplace, task, settings }) {
    if (checks.length === 0)
      return {
        passed: false,
        checks: [],
        message:
          "No checks are configured or detected, so nothing was stamped, and no stamp is needed. [verify] commands names them.",
      };

    const isQuick = checks === settings.verify.quick;
    return verifyTree(taskServices, { workplace, checks, task, kind: "verify", quick: isQuick, fresh });
  },
});

export default [verify];
