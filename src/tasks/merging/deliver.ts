import { ToolError, toToolError } from "../../base/errors.js";
import { isObject } from "../../base/formats/json.js";
import { type Git, gitIn, pathsIn, resolveCommit } from "../../base/git/git.js";
import { newId } from "../../base/hash.js";
import { clip, listPaths } from "../../base/text.js";
import type { Landing, MergeFailure } from "../../store/merge-queue.js";
import type { Task } from "../../store/work.js";
import { readBranches } from "../branches.js";
import { mainGit, type TaskServices } from "../services.js";
import { squashedInto, withSquashed } from "../squashes.js";
import { verifyChecks } from "../verification/detect.js";
import { requireEvidence } from "../verification/evidence.js";
import { beyondSetup, listExtras } from "../worktree/extras.js";
import { pathsOfTree } from "../worktree/outside-git.js";
import { refuseOverwrite } from "./local-branch.js";
import { mergeInto } from "./merge-queue.js";
import { mergedChecks } from "./merged-checks.js";
import { committedHead, mergeIntoTask } from "./sync.js";
import { teamRemote } from "./team-branch.js";
import { upstreamCommits, upstreamConflict } from "./upstream.js";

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

/** The error for a task whose merged result has not passed. */
async function verdictError(
  services: TaskServices,
  task: Task,
  { code, message, next: lack, data }: MergeFailure,
): Promise<ToolError> {
  const sync = `task.sync {"from":"${task.target}"}`;
  if (code === "EVIDENCE_REQUIRED")
    return new ToolError(code, `${task.target} has gained checks that this task has not passed.`, {
      next: `Bring them in with ${sync}, verify, and merge again.`,
    });
  const inTree = await pathsOfTree(gitIn(task.path, services.signal), "HEAD");
  const ignored = beyondSetup(services, task, await listExtras(services, task, inTree));
  const fix = `Bring ${task.target} in with ${sync}, mend it there, and merge again.`;
  const next = [
    `Nothing was merged. ${fix}`,
    ...(ignored.length > 0 ? [`Git ignores ${listPaths(ignored)}, or does not hold it, so the merge lacks that.`] : []),
    ...(services.settings.tasks.setup.length === 0
      ? ["It ran in a new worktree: if packages were missing, ask the user to install them with [tasks] setup."]
      : []),
  ].join(" ");
  return new ToolError(code, `Merged with ${task.target}, the task fails its checks: ${message}`, {
    next: lack ? `Nothing was merged. ${lack}, and merge again. If not: ${fix}` : next,
    data,
  });
}

/** The commit that a merge would build on: the local target's, or with a shared store the remote's, as last fetched. Throws if there is none. */
export async function requireTarget(services: TaskServices, { target, branch, title }: Task): Promise<string> {
  const { local, fetched, defaultBranch } = await readBranches(services);
  const tips = [local.get(target), fetched.get(target)];
  const tip = ((await teamRemote(services)) ? tips.toReversed() : tips).find(Boolean);
  if (tip) return tip;
  const start = `task.start ${JSON.stringify({ title, base: defaultBranch })}`;
  throw new ToolError("NOT_FOUND", `There is no branch ${target} to merge into: it was renamed or deleted.`, {
    next: `Ask the user to bring it back. Or land the work in another branch: ${start}, and there task.sync ${JSON.stringify({ from: branch })}, verify and task.merge.`,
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
export async function refuseConflict(
  services: TaskServices,
  task: Task,
  source: string,
  squash: boolean,
): Promise<void> {
  const git = mainGit(services);
  const { target } = task;
  const tip = await requireTarget(services, task);
  for (const upstream of squash ? await upstreamCommits(git, target, tip, source) : []) {
    const { files } = await trialMerge(git, tip, upstream.commit);
    if (files.length > 0) throw upstreamConflict(target, upstream, files);
  }
  const { tree, files } = await trialMerge(
    git,
    await withSquashed(git, tip, await squashedInto(services, task, tip)),
    source,
  );
  if (files.length > 0) throw conflictError(target, files);
  if (tree) await refuseOverwrite(services, target, tree);
}

/** The tree that a merge would give, or the files in conflict. Git before 2.38 gives neither, and leaves that to the real merge. */
async function trialMerge(git: Git, ours: string, theirs: string) {
  const { exitCode, stdout } = await git.attempt([
    "merge-tree",
    "--write-tree",
    "--no-messages",
    "--name-only",
    ours,
    theirs,
  ]);
  const [tree, ...files] = stdout.text.trim().split("\n");
  return { tree: exitCode === 0 ? tree : undefined, files: exitCode === 1 ? files : [] };
}

const conflictError = (target: string, files: string[]) =>
  new ToolError("CONFLICT", `The task conflicts with ${target} in ${clip(files.join(", "), 500)}.`, {
    next: `task.sync {"from":"${target}"} brings the conflicts into its worktree. Resolve them, task.sync, verify, and merge again.`,
    data: { files },
  });

const notVerified = (force: boolean): string =>
  force
    ? "This merge was not verified: force skipped the checks."
    : "This merge was not verified: the project has no checks. [verify] commands names them.";

/** The message of the only commit, or else the task's title and the commits' subjects. */
async function squashMessage(services: TaskServices, task: Task, source: string, present: string[]): Promise<string> {
  const log = [
    "log",
    "-z",
    "--no-show-signature",
    "--no-merges",
    "--reverse",
    "--format=%B",
    source,
    "--not",
    ...present,
    "--",
  ];
  const [first = task.title, ...others] = pathsIn(await mainGit(services).output(log));
  return others.length === 0
    ? first
    : `${task.title}\n\n${[first, ...others].map((text) => `- ${text.split("\n")[0]}`).join("\n")}`;
}

/** Merges `source` into the task's target. `source` is the verified, previewed commit, even if the branch has moved. */
export async function mergeTask(
  services: TaskServices,
  task: Task,
  source: string,
  {
    force,
    squash,
    message,
    approvedBy,
  }: { force: boolean; squash: boolean; message: string | undefined; approvedBy: string | null },
) {
  const { fetched } = await readBranches(services);
  const checks = verifyChecks(services.settings, services.repository.main, task.path);
  const verified = !force && checks.length > 0;
  const tip = await requireTarget(services, task);
  const squashed = await squashedInto(services, task, tip);
  const upstream = squash ? await upstreamCommits(mainGit(services), task.target, tip, source) : [];
  async function record({ before, after, tip: commit }: Landing): Promise<void> {
    const moved = before !== after;
    // If an earlier merge was killed after it moved the target, this repeat records it.
    if (moved || (task.mergedAt === null && source !== task.baseCommit))
      await services.store.tasks.update(task.id, { mergedCommit: commit, mergedAt: Date.now() });
    // Also if it added nothing, a squash is recorded: that is how its commits are known to have landed.
    if (moved || (squash && !squashed.includes(source)))
      await services.store.merges.add({
        id: newId("mrg"),
        task: task.id,
        result: squash ? "squashed" : "merged",
        source,
        fromCommit: before,
        toCommit: after,
        problem: null,
        approvedBy,
        createdAt: Date.now(),
      });
  }
  const result = await mergeInto(services, {
    target: task.target,
    task: task.id,
    source,
    squash,
    squashed,
    upstream,
    message:
      message ??
      (squash
        ? await squashMessage(services, task, source, [tip, ...squashed, ...upstream.map(({ commit }) => commit)])
        : `Merge ${task.branch}: ${task.title}`),
    needsCommit: squash || message !== undefined,
    fallback: fetched.get(task.target),
    record,
    verification: force ? undefined : await mergedChecks(services, checks),
  });
  if ("failure" in result) {
    const { code, message, next, data } = result.failure;
    throw result.isVerdict
      ? await verdictError(services, task, result.failure)
      : new ToolError(code, message, { next, data });
  }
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
