import { ToolError, toToolError } from "../../base/errors.js";
import { isObject } from "../../base/formats/json.js";
import { gitIn, resolveCommit } from "../../base/git/git.js";
import { newId } from "../../base/hash.js";
import type { Check } from "../../base/settings/checks.js";
import { clip, listPaths } from "../../base/text.js";
import type { Delivery } from "../../store/approval-records.js";
import type { Task } from "../../store/work.js";
import { readBranches } from "../branches.js";
import { deliveryOf } from "../review/delivery.js";
import type { Workplace } from "../services.js";
import { mainGit, type TaskServices } from "../services.js";
import { commandsOf, verifyChecks } from "../verification/detect.js";
import { hasPassedCleanly, requireEvidence, treeOf } from "../verification/evidence.js";
import { allPassedEarlier, verifyTree } from "../verification/verification.js";
import { beyondSetup, listExtras } from "../worktree/extras.js";
import { missingFilesAdvice } from "../worktree/missing-files.js";
import { pathsOfTree } from "../worktree/outside-git.js";
import { failureText, summarize } from "../worktree/run-commands.js";
import { prepareWorktree } from "../worktree/setup.js";
import { refuseOverwrite } from "./local-branch.js";
import { mergeInto } from "./merge-queue.js";
import { committedHead, mergeIntoTask } from "./sync.js";
import { teamRemote } from "./team-branch.js";

/** Returns the commit to push or merge. Throws if work is uncommitted or, without `force`, has not been verified. */
export async function commitToDeliver(
  services: TaskServices,
  task: Task,
  { force = false, quickWillDo = false },
): Promise<string> {
  const head = await committedHead(services, task);
  if (!force) await requireEvidence(services, task, head, { quickWillDo });
  return head;
}

/** Runs the task's checks on the merged result in `workplace`, unless it has passed cleanly before. Throws if they fail. */
async function verifyMerged(services: TaskServices, task: Task, workplace: Workplace): Promise<void> {
  const { settings, repository, signal } = services;
  const checks = verifyChecks(settings, repository.main, task.path);

  const sync = `task.sync {"from":"${task.target}"}`;
  const merged = verifyChecks(settings, repository.main, workplace.path);
  if (commandsOf(merged).some((command) => !commandsOf(checks).includes(command))) {
    throw new ToolError("EVIDENCE_REQUIRED", `${task.target} has gained checks that this task has not passed.`, {
      next: `Bring them in with ${sync}, verify, and merge again.`,
    });
  }
  const tree = await treeOf(gitIn(workplace.path, signal), "HEAD");
  if (checks.length === 0 || (await hasPassedCleanly(services, tree, checks))) return;
  const inTree = await pathsOfTree(gitIn(task.path, signal), "HEAD");
  const ignored = beyondSetup(services, task, await listExtras(services, task, inTree));
  const fix = `Bring ${task.target} in with ${sync}, mend it there, and merge again.`;
  const next = [
    `Nothing was merged. ${fix}`,
    ...(ignored.length > 0 ? [`Git ignores ${listPaths(ignored)}, or does not hold it, so the merge lacks that.`] : []),
    ...(settings.tasks.setup.length === 0
      ? ["It ran in a new worktree: if packages were missing, ask the user to install them with [tasks] setup."]
      : []),
  ].join(" ");
  const nothingRuns = await allPassedEarlier(services, workplace, tree, checks);
  const failed = nothingRuns ? undefined : (await prepareWorktree(services, workplace)).failed;
  if (failed)
    throw new ToolError("COMMAND_FAILED", `Setting up the merged result failed: ${summarize([failed])}.`, {
      next,
      data: { text: failureText([failed]) },
    });
  await verifyTree(services, { workplace, checks, task: task.id, kind: "merge" }).catch(async (error: unknown) => {
    if (!(error instanceof ToolError) || error.code === "UNAVAILABLE" || signal.aborted) throw error;
    const lack = isObject(error.data) && (await missingFilesAdvice(services, workplace, String(error.data.text)));
    throw new ToolError(error.code, `Merged with ${task.target}, the task fails its checks: ${error.message}`, {
      next: lack ? `Nothing was merged. ${lack}, and merge again. If not: ${fix}` : next,
      data: error.data,
    });
  });
}

export function refuseLocalMerge({ settings }: TaskServices): void {
  if (settings.tasks.local_merge) return;
  throw new ToolError("DENIED", "Work lands only by pull request here: [tasks] local_merge is off.", {
    next: "task.pr opens one, and task.push only pushes. Once that is merged, task.finish.",
  });
}

/**
 * Throws if the merge would conflict with the target, or overwrite uncommitted work in the target's checkout. This runs
 * before a person is asked: an approval is used up by one attempt, so a failed merge would need a second one.
 */
export async function refuseConflict(services: TaskServices, { target }: Task, source: string): Promise<void> {
  const trialMerge = ["merge-tree", "--write-tree", "--no-messages", "--name-only", `refs/heads/${target}`, source];
  const { exitCode, stdout } = await mainGit(services).attempt(trialMerge);
  const [tree, ...files] = stdout.text.trim().split("\n");
  if (exitCode === 0 && tree) return refuseOverwrite(services, target, tree);
  // Git before 2.38 lacks `--write-tree` and fails differently. The real merge then finds any conflict.
  if (exitCode !== 1 || files.length === 0) return;
  throw conflictError(target, files);
}

const conflictError = (target: string, files: string[]) =>
  new ToolError("CONFLICT", `The task conflicts with ${target} in ${clip(files.join(", "), 500)}.`, {
    next: `task.sync {"from":"${target}"} marks the conflicts. Resolve them, task.sync, verify, and merge again.`,
    data: { files },
  });

const notVerified = (force: boolean): string =>
  force
    ? "This merge was not verified: force skipped the checks."
    : "This merge was not verified: the project has no checks. [verify] commands names them.";

/** Merges `source` into the task's target. `source` is the verified, previewed commit, even if the branch has moved. */
export async function mergeTask(
  services: TaskServices,
  task: Task,
  source: string,
  { force, approvedBy }: { force: boolean; approvedBy: string | null },
) {
  const { fetched } = await readBranches(mainGit(services));
  const checks = verifyChecks(services.settings, services.repository.main, task.path);
  const verified = !force && checks.length > 0;
  const verify = force ? undefined : (workplace: Workplace) => verifyMerged(services, task, workplace);
  const result = await mergeInto(services, {
    target: task.target,
    source,
    message: `Merge ${task.branch}: ${task.title}`,
    fallback: fetched.get(task.target),
    verify,
    verifyFastForward: verified && !(await hasPassedCleanly(services, await treeOf(mainGit(services), source), checks)),
  });
  if ("conflicts" in result) {
    // The task has moved on from what was approved, so leave its files alone.
    if ((await committedHead(services, task).catch(() => undefined)) !== source)
      throw conflictError(task.target, result.conflicts);
    // Merge the target into the task, which throws with the conflicts marked, unless git's rerere resolves them.
    await mergeIntoTask(services, task, result.tip, task.target);
    throw new ToolError(
      "CONFLICT",
      `The task conflicted with ${task.target} in ${result.conflicts.join(", ")}, which git has resolved as it was before.`,
      { next: "Look it over, then verify and task.merge." },
    );
  }
  // If an earlier merge was killed after it moved the target, this repeat records it.
  if (result.moved || (task.mergedAt === null && source !== task.baseCommit))
    await services.store.tasks.update(task.id, { mergedCommit: result.commit, mergedAt: Date.now() });
  if (result.moved)
    await services.store.merges.add({
      id: newId("mrg"),
      task: task.id,
      result: "merged",
      source,
      fromCommit: result.before,
      toCommit: result.commit,
      problem: null,
      approvedBy,
      createdAt: Date.now(),
    });
  if (!verified) result.warnings.push(notVerified(force));
  const parent = task.parent && result.moved ? await services.store.tasks.get(task.parent) : undefined;
  const { commit, moved, pushedTo, warnings } = result;
  if (parent?.status === "open" && !parent.mergedAt)
    warnings.push(`The commits that it has from ${parent.id}, which is still open, were merged with it.`);
  return {
    target: task.target,
    commit,
    alreadyMerged: !moved,
    verified,
    ...(pushedTo && { pushedTo }),
    ...(warnings.length > 0 && { warnings }),
  };
}

/** What merging `head` would add to the task's target. */
export async function mergeDelivery(
  services: TaskServices,
  task: Task,
  head: string,
  checks: Check[],
): Promise<Delivery> {
  const { local, fetched } = await readBranches(mainGit(services));
  const tips = [local.get(task.target), fetched.get(task.target)];
  const tip = ((await teamRemote(services)) ? tips.toReversed() : tips).find(Boolean);
  return deliveryOf(services, { kind: "merge", into: task.target, to: head }, tip ? [tip] : [], checks);
}

/** Runs a step of a merge. A conflict or failing checks are recorded, so that the task does not look ready. */
export async function recordingFailure<T>(
  services: TaskServices,
  task: Task,
  step: () => Promise<T>,
  source?: string,
): Promise<T> {
  const commit = source ?? (await resolveCommit(mainGit(services), `refs/heads/${task.branch}`));
  return step().catch(async (error: unknown) => {
    const { code, message, data } = toToolError(error);
    const result =
      code === "COMMAND_FAILED"
        ? "checks"
        : code === "CONFLICT" && isObject(data) && data.files
          ? "conflict"
          : undefined;
    const attempt = {
      id: newId("mrg"),
      task: task.id,
      fromCommit: null,
      toCommit: null,
      approvedBy: null,
      createdAt: Date.now(),
    };
    if (result && commit)
      await services.store.merges
        .add({ ...attempt, result, source: commit, problem: clip(services.mask(message), 500) })
        .catch(() => {});
    throw error;
  });
}
