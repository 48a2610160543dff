import { ToolError } from "../../base/errors.js";
import { checkBranchName } from "../../base/git/branches.js";
import { gitFailure, resolveCommit } from "../../base/git/git.js";
import { bareStreamName, existingStream, readBranches, STREAM_PREFIX, tipOf } from "../branches.js";
import { fetchWithDefault } from "../default-branch.js";
import { preferFork } from "../pushed.js";
import { mainGit, type TaskServices } from "../services.js";
import { deepenUntilRelated } from "../shallow.js";
import { verifyChecks } from "../verification/detect.js";
import { verifySpare } from "../verification/verify-spare.js";
import { mergeInto } from "./merge-queue.js";
import type { Verification } from "./round.js";
import { teamRemote } from "./team-branch.js";

/** Creates a stream, which is only a branch named `stream/NAME`. If the stream exists already, it is reused. */
export async function startStream(services: TaskServices, given: string) {
  const git = mainGit(services);
  const name = bareStreamName(given);
  const branch = STREAM_PREFIX + name;
  await checkBranchName(git, branch);
  const branches = await readBranches(services);
  if (branches.local.has(branch)) return { name, branch, created: false };
  const { warnings } = await fetchWithDefault(services, branches, branch);
  const copy = (await preferFork(services, branches, branch)).branches.fetched.get(branch);
  const start = copy ?? (await tipOf(services, branches, branches.defaultBranch));
  const result = await git.attempt(["update-ref", `refs/heads/${branch}`, start, ""]);
  if (result.exitCode !== 0 && !(await resolveCommit(git, `refs/heads/${branch}`)))
    throw gitFailure("update-ref", result);
  return {
    name,
    branch,
    created: result.exitCode === 0 && !copy,
    ...(warnings.length > 0 && { warnings }),
  };
}

/** A stream is verified by the checks of the merged result. What it has merely fallen behind on is not verified again. */
const SYNC_CHECKS: Verification = {
  kind: "stream.sync",
  durationMs: 0,
  hasPassed: async () => true,
  verify: (services, worktree) =>
    verifySpare(services, worktree, verifyChecks(services.settings, services.repository.main, worktree.workplace.path)),
};

/** Updates a stream: merges the remote's copy of the stream into it, and then the default branch. */
export async function syncStream(services: TaskServices, given: string) {
  const branches = await readBranches(services);
  const name = existingStream(branches, given);
  const target = STREAM_PREFIX + name;
  const { warnings, isFresh } = await fetchWithDefault(services, branches, target);
  const base = branches.defaultBranch;
  const commits = await Promise.all([tipOf(services, branches, base), tipOf(services, branches, target)]);
  await deepenUntilRelated(services, branches, commits, [base, target]);
  const { remote, fetched } = (await preferFork(services, branches, target)).branches;
  const fallback = fetched.get(target);
  // With a shared store, merges go to the remote's branch, which may lack commits that the local stream has.
  const unshared = (await teamRemote(services)) && branches.local.get(target);
  const sources = [
    ...(unshared ? [[`the local ${target}`, unshared] as const] : []),
    ...(fallback ? [[`${remote}/${target}`, fallback] as const] : []),
    [base, await tipOf(services, branches, base)] as const,
  ];
  let commit = "";
  let upToDate = isFresh;
  for (const [from, source] of sources) {
    const message = `Merge ${from} into ${target}`;
    const request = { source, message, squash: false, needsCommit: false, squashed: [] };
    const result = await mergeInto(services, { ...request, target, task: null, fallback, verification: SYNC_CHECKS });
    if ("failure" in result) {
      const { code, message: why, next, data } = result.failure;
      if (!result.isVerdict) throw new ToolError(code, why, { next, data });
      throw new ToolError(
        "COMMAND_FAILED",
        `With ${from}, ${target} fails its checks, so that was not merged: ${why}`,
        {
          next: `Start a task on the stream, task.sync {"from":"${from}"} in it, mend it there, and task.merge.`,
          data,
        },
      );
    }
    if ("conflicts" in result) {
      throw new ToolError(
        "CONFLICT",
        `${target} conflicts with ${from} in ${result.conflicts.join(", ")}, so that was not merged.`,
        {
          next: `Start a task on the stream, task.sync {"from":"${from}"} in it, resolve the conflicts, and task.merge.`,
          data: { files: result.conflicts },
        },
      );
    }
    warnings.push(...result.warnings);
    commit = result.commit;
    upToDate = upToDate && !result.moved;
  }
  return { name, commit, upToDate, ...(warnings.length > 0 && { warnings }) };
}
