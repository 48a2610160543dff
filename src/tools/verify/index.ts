import * as z from "zod";
import { ToolError } from "../../base/errors.js";
import { MAX_TIMEOUT_SECONDS } from "../../catalog/entry.js";
import { withComparison } from "../../tasks/verification/compare.js";
import { commandsOf, stepsFootprint, verifyChecks, withSetup } from "../../tasks/verification/detect.js";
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
    compare: z.boolean().optional().describe("Also run a failing check on the base, to see if it failed before."),
    ...sandboxInput,
  }),
  example: {},
  notes:
    "task.push and task.merge need a stamp for exactly the files that they deliver. Committing does not void it; editing does. It may wait for its turn, or join a run on the same files.",
  keywords: "run tests, test suite ci does it work green",
  timeout: MAX_TIMEOUT_SECONDS,
  plan: ({ quick, fresh, compare }, { settings, mainCheckout, root }) => ({
    checks: verifyChecks(settings, mainCheckout, root, quick),
    fresh,
    compare,
  }),
  footprint: ({ checks, compare }, { settings }) => stepsFootprint(compare ? withSetup(checks, settings) : checks),
  preview: ({ checks }, { root }) =>
    `In ${root}, run:\n${commandsOf(checks).join("\n") || "nothing: there are no checks"}`,
  async run({ checks, fresh, compare }, { taskServices, workplace, task, settings }) {
    if (checks.length === 0)
      return {
        passed: false,
        checks: [],
        message:
          "No checks are configured or detected, so nothing was stamped, and no stamp is needed. [verify] commands names them.",
      };

    const isQuick = checks === settings.verify.quick;
    const request = { workplace, checks, task, kind: "verify", quick: isQuick, fresh } as const;
    return verifyTree(taskServices, request).catch(async (error: unknown) => {
      throw error instanceof ToolError && error.code === "COMMAND_FAILED"
        ? await withComparison(taskServices, request, error, compare)
        : error;
    });
  },
});

export default [verify];
