import { ToolError } from "../../base/errors.js";
import { isAncestor } from "../../base/git/branches.js";
import { resolveCommit } from "../../base/git/git.js";
import type { Check } from "../../base/settings/checks.js";
import { lazy } from "../../base/waiting.js";
import { MAX_TIMEOUT_SECONDS } from "../../catalog/entry.js";
import type { Task } from "../../store/work.js";
import {
  commitToDeliver,
  describeDelivery,
  mergeTask,
  refuseConflict,
  refuseLocalMerge,
} from "../../tasks/merging/deliver.js";
import { committedHead } from "../../tasks/merging/sync.js";
import { streamEffect, teamRemote } from "../../tasks/merging/team-branch.js";
import { mainGit, type TaskServices } from "../../tasks/services.js";
import { commandsOf, stepsFootprint, verifyChecks, withSetup } from "../../tasks/verification/detect.js";
import { hasPassedCleanly, treeOf } from "../../tasks/verification/evidence.js";
import { defineTool } from "../define.js";
import { ownTask } from "../own-task.js";
import { forceInput } from "./force-input.js";

/** Returns the commit to merge. Throws if the task lacks the evidence that a merge needs, such as a verification. */
function headToMerge(services: TaskServices, task: Task, force: boolean): Promise<string> {
  return commitToDeliver(services, task, { force }).catch(async (error: unknown) => {
    // Resolving a conflict changes the files, so report the conflict first: verifying before that would be wasted.
    if (error instanceof ToolError && error.code === "EVIDENCE_REQUIRED" && !(await teamRemote(services)))
      await refuseConflict(services, task, await committedHead(services, task));
    throw error;
  });
}

/** If the task is already merged and has no newer commit, returns the latest commit of its target branch. */
async function earlierMerge(services: TaskServices, task: Task): Promise<string | undefined> {
  if (!task.mergedAt) return undefined;
  const git = mainGit(services);
  const [head, tip] = await Promise.all([
    committedHead(services, task),
    resolveCommit(git, `refs/heads/${task.target}`),
  ]);
  return tip && (await isAncestor(git, head, tip)) ? tip : undefined;
}

/** Whether the commit that an earlier merge of the task made had passed the checks. */
async function wasVerified(services: TaskServices, { mergedCommit }: Task, checks: Check[]): Promise<boolean> {
  if (!mergedCommit || checks.length === 0) return false;
  return hasPassedCleanly(services, await treeOf(mainGit(services), mergedCommit), checks);
}

export default defineTool({
  name: "task.merge",
  description: "Merge this verified task into its target.",
  effect: "publish",
  traits: { checksOutFiles: true },
  input: forceInput("go without a passed verification"),
  example: {},
  notes:
    "Into a stream it is a write. Merges take turns, and the merged result is verified before the branch moves. It is pushed only where machines share a store.",
  keywords: "land integrate ship deliver main queue",
  timeout: MAX_TIMEOUT_SECONDS,
  async plan({ force = false }, context) {
    const { taskServices, settings, mainCheckout } = context;
    refuseLocalMerge(taskServices);
    const task = await ownTask(context);
    const remote = await teamRemote(taskServices);
    return {
      task,
      force,
      remote,
      mergedAs: force || remote ? undefined : await earlierMerge(taskServices, task),
      checks: verifyChecks(settings, mainCheckout, task.path),
      // This is lazy, so that if policy denies the merge, the caller hears that and is not first told to verify.
      head: lazy(() => headToMerge(taskServices, task, force)),
    };
  },
  async footprint({ task, force, mergedAs, checks }, { taskServices, settings }) {
    if (mergedAs) return { effect: "write" };
    const effect = task.stream ? await streamEffect(taskServices) : "publish";
    return force
      ? { effect, runs: "hooks", overrules: "the need for a passed verification" }
      : { effect, ...stepsFootprint(withSetup(checks, settings)) };
  },
  async preview({ task, force, remote, mergedAs, ...plan }, { taskServices }) {
    if (mergedAs) return `Nothing: ${task.target} has all of ${task.branch}.`;
    const head = await plan.head();
    const [delivery] = await Promise.all([
      describeDelivery(taskServices, task, head),
      remote ?? refuseConflict(taskServices, task, head),
    ]);
    const checks = commandsOf(plan.checks);
    const evidence =
      force || checks.length === 0
        ? `NOT verified: ${force ? "force skips the checks" : "the project has no checks"}.`
        : `Passed: ${checks.join("; ")}`;
    return `Merge ${task.branch} at ${head} into ${task.target}${remote ? `, and push that to ${remote}` : ""}:\n\n${delivery}\n\n${evidence}`;
  },
  async run({ task, force, mergedAs, head, checks }, { taskServices }) {
    const merged = mergedAs
      ? {
          target: task.target,
          commit: mergedAs,
          alreadyMerged: true,
          verified: await wasVerified(taskServices, task, checks),
        }
      : await mergeTask(taskServices, task, await head(), force);
    return {
      ...merged,
      next: `${"pushedTo" in merged ? "" : "This call pushed nothing. "}task.finish closes the task.`,
    };
  },
});
