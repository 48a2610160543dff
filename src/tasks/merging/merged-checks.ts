// How the merge queue verifies a merged result.

import { ToolError } from "../../base/errors.js";
import { isObject } from "../../base/formats/json.js";
import type { Check } from "../../base/settings/checks.js";
import { mainGit, type TaskServices } from "../services.js";
import { commandsOf, verifyChecks } from "../verification/detect.js";
import { hashOf, hasPassedCleanly, treeOf } from "../verification/evidence.js";
import { checkResultsIn } from "../verification/verification.js";
import { verifySpare } from "../verification/verify-spare.js";
import { missingFilesAdvice } from "../worktree/missing-files.js";
import type { Verification } from "./round.js";

/**
 * The verification of tasks that have passed `checks`. It runs for other tasks of the batch too, so its errors name none. Their
 * `next` is advice about missing files, or empty.
 */
export async function mergedChecks(own: TaskServices, checks: Check[]): Promise<Verification> {
  const last = await own.store.stamps.latest({ checks: hashOf(checks) });
  return {
    kind: hashOf([...own.settings.tasks.setup, ...checks]),
    durationMs: (last ? checkResultsIn(last) : []).reduce((sum, { durationMs }) => sum + durationMs, 0),
    hasPassed: async (commit) =>
      checks.length === 0 || hasPassedCleanly(own, await treeOf(mainGit(own), commit), checks),
    async verify(services, worktree) {
      const { workplace } = worktree;
      const merged = verifyChecks(services.settings, services.repository.main, workplace.path);
      if (commandsOf(merged).some((command) => !commandsOf(checks).includes(command)))
        throw new ToolError("EVIDENCE_REQUIRED", "The target has gained checks.", { next: "" });
      await verifySpare(services, worktree, checks).catch(async (error: unknown) => {
        if (!(error instanceof ToolError) || error.code === "UNAVAILABLE" || services.signal.aborted) throw error;
        const lack = isObject(error.data) && (await missingFilesAdvice(services, workplace, String(error.data.text)));
        throw new ToolError(error.code, error.message, { next: lack || "", data: error.data });
      });
    },
  };
}
