// Verifying a commit away from every task: a merged result, or a task's base.

import { ToolError } from "../../base/errors.js";
import { gitIn } from "../../base/git/git.js";
import type { Check } from "../../base/settings/checks.js";
import type { TaskServices } from "../services.js";
import { failureText, summarize } from "../worktree/run-commands.js";
import type { SpareWorktree } from "../worktree/spare.js";
import { hasPassedCleanly, treeOf } from "./evidence.js";
import { allPassedEarlier, verifyTree } from "./verification.js";

/** Sets the worktree up and runs the checks, unless its commit has passed them cleanly before. Throws if either fails. */
export async function verifySpare(
  services: TaskServices,
  { workplace, prepare }: SpareWorktree,
  checks: Check[],
  fresh = false,
): Promise<void> {
  const tree = await treeOf(gitIn(workplace.path, services.signal), "HEAD");
  if (checks.length === 0 || (!fresh && (await hasPassedCleanly(services, tree, checks)))) return;
  const failed = !fresh && (await allPassedEarlier(services, workplace, tree, checks)) ? undefined : await prepare();
  if (failed)
    throw new ToolError("COMMAND_FAILED", `In its setup, ${summarize([failed])}.`, {
      next: "Mend that.",
      data: { text: failureText([failed]) },
    });
  await verifyTree(services, { workplace, checks, task: null, kind: "merge", fresh });
}
