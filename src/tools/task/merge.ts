import { z } from "zod";
import { ToolError } from "../../base/errors.js";
import { isAncestor } from "../../base/git/branches.js";
import { resolveCommit } from "../../base/git/git.js";
import type { Check } from "../../base/settings/checks.js";
import { clip, plural } from "../../base/text.js";
import { lazy } from "../../base/waiting.js";
import { MAX_TIMEOUT_SECONDS } from "../../catalog/entry.js";
import type { Approval, Delivery } from "../../store/approval-records.js";
import type { Task } from "../../store/work.js";
import {
  commitToDeliver,
  mergeTask,
  recordingFailure,
  refuseConflict,
  refuseLocalMerge,
  requireTarget,
} from "../../tasks/merging/deliver.js";
import { mergeDelivery, previewMerge } from "../../tasks/merging/merge-preview.js";
import { committedHead } from "../../tasks/merging/sync.js";
import { streamEffect, teamRemote } from "../../tasks/merging/team-branch.js";
import { leaveToCaller, resultOfApprovedCall, wasInterrupted } from "../../tasks/processes/approved-calls.js";
import { mainGit, type TaskServices } from "../../tasks/services.js";
import { squashedInto } from "../../tasks/squashes.js";
import { stepsFootprint, verifyChecks, withSetup } from "../../tasks/verification/detect.js";
import { hasPassedCleanly, treeOf } from "../../tasks/verification/evidence.js";
import { defineTool } from "../define.js";
import { ownTask } from "../own-task.js";
import type { CheckoutContext } from "../tool-context.js";
import { forceInput } from "./force-input.js";

/** Returns the commit to merge. Throws if the task lacks the evidence that a merge needs, such as a verification. */
async function headToMerge(services: TaskServices, task: Task, force: boolean, squash: boolean): Promise<string> {
  await requireTarget(services, task);
  return commitToDeliver(services, task, { force }).catch(async (error: unknown) => {
    // Resolving a conflict changes the files, so report the conflict first: verifying before that would be wasted.
    if (error instanceof ToolError && error.code === "EVIDENCE_REQUIRED" && !(await teamRemote(services)))
      await refuseConflict(services, task, await committedHead(services, task), squash);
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
  return tip && ((await isAncestor(git, head, tip)) || (await squashedInto(services, task, tip)).includes(head))
    ? tip
    : undefined;
}

/** Whether the commit that an earlier merge of the task made had passed the checks. */
async function wasVerified(services: TaskServices, { mergedCommit }: Task, checks: Check[]): Promise<boolean> {
  if (!mergedCommit || checks.length === 0) return false;
  return hasPassedCleanly(services, await treeOf(mainGit(services), mergedCommit), checks);
}

/** The request for the task's present commit that a yes has started, if its result has not been fetched. */
async function startedRequest(
  { store, git, settings, taskServices, isPerson }: CheckoutContext,
  task: Task,
): Promise<Approval | undefined> {
  const [last] = await store.approvals.ofTask(task.id, ["task.merge"]);
  if (!last || last.elsewhere || last.expiresAt < Date.now()) return undefined;
  if (wasInterrupted(taskServices, last) && (await leaveToCaller(taskServices, last.id))) return undefined;
  if (last.result?.status === "error" && last.result.error.code !== "COMMAND_FAILED") {
    // Something only stood in the way, such as a person's uncommitted edit. The yes still holds for another try.
    const expiresAt = (last.decidedAt ?? 0) + settings.approvals.expire_minutes * 60_000;
    await store.approvals.change(last.id, ["ran", "used"], { status: "approved", result: null, expiresAt });
    return undefined;
  }
  // A person has seen how it ended, and means to try again.
  const isStarted = last.status === "running" || (last.status === "ran" && !isPerson);
  return isStarted && last.details.delivery?.to === (await resolveCommit(git, `refs/heads/${task.branch}`))
    ? last
    : undefined;
}

async function fetchResult(
  { store, taskServices, signal, isPerson }: CheckoutContext,
  { id }: Approval,
): Promise<Merged> {
  const result = await resultOfApprovedCall(taskServices, id, signal);
  if (!isPerson) await store.approvals.change(id, ["ran"], { status: "used" });
  if (result.status === "error")
    throw new ToolError(result.error.code, result.error.message, { ...result.error, data: result.data });
  // That call was one of this tool.
  return result.data as Merged;
}

async function refuseUnread({ store }: CheckoutContext, task: Task): Promise<void> {
  const { length } = await store.messages.unread(task.id);
  if (length === 0) return;
  throw new ToolError(
    "CONFLICT",
    `Nothing was merged: the user has sent ${plural(length, "message")} that you had not read.`,
    { next: "Act on this reply's messages, then merge again." },
  );
}

/** Returns the commit that a person has approved. Throws if merging it would now bring in more than they saw. */
async function approvedHead(services: TaskServices, task: Task, { from, to }: Delivery): Promise<string> {
  const now = await mergeDelivery(services, task, to, []);
  const git = mainGit(services);
  // If `from` is no commit, the whole history was shown.
  if (now.from === from || !(await resolveCommit(git, from)) || (await isAncestor(git, from, now.from))) return to;
  throw new ToolError(
    "CONFLICT",
    `Nothing was merged: ${task.target} has been rewound, so more would land than was approved.`,
    { next: "Merge again, which asks anew." },
  );
}

type Merged = Awaited<ReturnType<typeof mergeTask>> & { next: string };

export default defineTool({
  name: "task.merge",
  description: "Merge this verified task into its target.",
  effect: "publish",
  traits: { checksOutFiles: true, runsOnApproval: true },
  input: forceInput("go without a passed verification").extend({
    squash: z.boolean().optional().describe("Land one commit. By default, as [tasks] merge says."),
    message: z.string().regex(/\S/).max(20_000).optional().describe("For the merge commit, or the squash."),
  }),
  example: {},
  notes:
    "Into a stream it is a write. Merges that wait together are verified together before the branch moves. It is pushed only where machines share a store.",
  keywords: "land integrate ship deliver main queue",
  timeout: MAX_TIMEOUT_SECONDS,
  async plan({ force = false, squash: asked, message }, context) {
    const { taskServices, settings, mainCheckout, approved, isPerson } = context;
    refuseLocalMerge(taskServices);
    const task = await ownTask(context);
    const remote = await teamRemote(taskServices);
    const shown = approved?.details.delivery;
    const started = approved ? undefined : await startedRequest(context, task);
    if (!isPerson && !started) await refuseUnread(context, task);
    const squash = asked ?? settings.tasks.merge === "squash";
    return {
      task,
      force,
      squash,
      message,
      remote,
      started,
      mergedAs: force || remote || shown || started ? undefined : await earlierMerge(taskServices, task),
      checks: verifyChecks(settings, mainCheckout, task.path),
      // This is lazy, so that if policy denies the merge, the caller hears that and is not first told to verify. A person need not
      // verify first, since the merged result is checked in any case.
      head: lazy(() =>
        shown ? approvedHead(taskServices, task, shown) : headToMerge(taskServices, task, force || isPerson, squash),
      ),
    };
  },
  async footprint({ task, force, mergedAs, started, checks }, { taskServices, settings }) {
    if (mergedAs || started) return { effect: "write", checkouts: [] };
    const effect = task.stream ? await streamEffect(taskServices) : "publish";
    return force
      ? { effect, isOnePerTask: true, runs: "hooks", overrules: "the need for a passed verification" }
      : { effect, isOnePerTask: true, ...stepsFootprint(withSetup(checks, settings)) };
  },
  async preview({ task, force, squash, message, remote, mergedAs, started, checks, ...plan }, { taskServices }) {
    if (mergedAs) return `Nothing: ${task.target} has all of ${task.branch}.`;
    if (started) return `Nothing: it gives the result of the approved request ${started.id}.`;
    const head = await recordingFailure(taskServices, task, plan.head);
    if (!remote)
      await recordingFailure(taskServices, task, () => refuseConflict(taskServices, task, head, squash), head);
    const { delivery, text } = await previewMerge(taskServices, task, head, checks, squash);
    const sections = [
      `Merge ${task.branch} at ${head} into ${task.target}${squash ? " as one commit" : ""}${remote ? `, and push that to ${remote}` : ""}:`,
      text,
      message && `With the message: ${message}`,
      (force || checks.length === 0) &&
        `NOT verified: ${force ? "force skips the checks" : "the project has no checks"}.`,
    ];
    const how = !force
      ? ""
      : delivery.checks.some(({ result }) => result === "failed")
        ? ", though its checks fail"
        : ", without running its checks";
    return {
      title: `Merge '${clip(task.title, 150)}' into ${task.target}${how}?`,
      text: sections.filter(Boolean).join("\n\n"),
      delivery,
    };
  },
  async run({ task, force, squash, message, mergedAs, started, checks, ...plan }, context): Promise<Merged> {
    const { taskServices, approvedBy } = context;
    if (started) return fetchResult(context, started);
    const merge = async () => {
      const head = await recordingFailure(taskServices, task, plan.head);
      return recordingFailure(
        taskServices,
        task,
        () => mergeTask(taskServices, task, head, { force, squash, message, approvedBy }),
        head,
      );
    };
    const merged = mergedAs
      ? {
          target: task.target,
          commit: mergedAs,
          alreadyMerged: true,
          verified: await wasVerified(taskServices, task, checks),
        }
      : await merge();
    return {
      ...merged,
      next: `${"pushedTo" in merged ? "" : "This call pushed nothing. "}task.finish closes the task.`,
    };
  },
});
