import { ToolError } from "../../base/errors.js";
import { isAncestor } from "../../base/git/branches.js";
import { resolveCommit } from "../../base/git/git.js";
import { LONGEST_TIMEOUT_SECONDS } from "../../catalog/entry.js";
import { deliverable, mergeTask, refuseConflict, refuseLocalMerge } from "../../tasks/merging/deliver.js";
import { committedHead } from "../../tasks/merging/sync.js";
import { streamEffect, teamRemote } from "../../tasks/merging/team-branch.js";
import { mainGit } from "../../tasks/services.js";
import { commandsOf, howTheyRun, verifyChecks } from "../../tasks/verification/detect.js";
import { defineTool } from "../define.js";
import { oncePerCall } from "../shown.js";
import { describeDelivery, forceInput, ownTask } from "./own-task.js";

const headToMerge = oncePerCall(async (force: boolean | undefined, context) => {
  const { workshop } = context;
  const task = await ownTask(context);
  return deliverable(workshop, task, { force }).catch(async (error: unknown) => {
    // Resolving a conflict changes the files, so a verification before it would be wasted.
    if (error instanceof ToolError && error.code === "EVIDENCE_REQUIRED" && !(await teamRemote(workshop)))
      await refuseConflict(workshop, task, await committedHead(workshop, task));
    throw error;
  });
});

/** The target's commit, where the task has been merged and has nothing new. Nobody need be asked about that. */
const mergedAlready = oncePerCall(async (force: boolean | undefined, context) => {
  const { workshop } = context;
  const task = await ownTask(context);
  if (force || !task.mergedAt || (await teamRemote(workshop))) return undefined;
  const git = mainGit(workshop);
  const [head, tip] = await Promise.all([
    committedHead(workshop, task),
    resolveCommit(git, `refs/heads/${task.target}`),
  ]);
  return tip && (await isAncestor(git, head, tip)) ? tip : undefined;
});

export default defineTool({
  name: "task.merge",
  description: "Merge this verified task into its target.",
  effect: "publish",
  input: forceInput("go without a passed verification"),
  example: {},
  notes:
    "Into a stream it is a write. Merges take turns, and the merged result is verified before the branch moves. It is pushed only where machines share a store.",
  keywords: "land integrate ship deliver main queue",
  timeout: LONGEST_TIMEOUT_SECONDS,
  async footprint({ force }, context) {
    refuseLocalMerge(context.workshop);
    if (await mergedAlready(force, context)) return { effect: "write" };
    const { stream, path } = await ownTask(context);
    const effect = stream ? await streamEffect(context.workshop) : "publish";
    return force
      ? { effect, overrules: "the need for a passed verification" }
      : { effect, ...howTheyRun(verifyChecks(context.settings, context.mainCheckout, path)) };
  },
  async preview({ force }, context) {
    const { workshop, settings, mainCheckout } = context;
    const task = await ownTask(context);
    if (await mergedAlready(force, context)) return `Nothing: ${task.target} has all of ${task.branch}.`;
    const head = await headToMerge(force, context);
    const remote = await teamRemote(workshop);
    const [delivery] = await Promise.all([
      describeDelivery(context, task, head),
      remote ?? refuseConflict(workshop, task, head),
    ]);
    const checks = commandsOf(verifyChecks(settings, mainCheckout, task.path));
    const evidence =
      force || checks.length === 0
        ? `NOT verified: ${force ? "force skips the checks" : "the project has no checks"}.`
        : `Passed: ${checks.join("; ")}`;
    return `Merge ${task.branch} at ${head} into ${task.target}${remote ? `, and push that to ${remote}` : ""}:\n\n${delivery}\n\n${evidence}`;
  },
  async run({ force = false }, context) {
    const task = await ownTask(context);
    const commit = await mergedAlready(force, context);
    const merged = commit
      ? { target: task.target, commit, alreadyMerged: true }
      : await mergeTask(context.workshop, task, await headToMerge(force, context), force);
    return {
      ...merged,
      next: `${"pushedTo" in merged ? "" : "This call pushed nothing. "}task.finish closes the task.`,
    };
  },
});
