// Answers whether a check failed before a task changed anything.

import { ToolError } from "../../base/errors.js";
import { isObject } from "../../base/formats/json.js";
import { gitIn, resolveCommit } from "../../base/git/git.js";
import type { Check } from "../../base/settings/checks.js";
import { forkPoint } from "../overview.js";
import { mainGit, type TaskServices } from "../services.js";
import { withSpareWorktree } from "../worktree/spare.js";
import { hashOf, hasPassedCleanly, treeOf } from "./evidence.js";
import type { VerifyRequest } from "./verification.js";
import { verifySpare } from "./verify-spare.js";

/** How a check that has failed ends on the commit `base`. `all` are the checks that it is one of. The result is kept for other tasks. */
async function compareWithBase(services: TaskServices, base: string, check: Check, all: Check[], fresh = false) {
  const { store, locks, signal } = services;
  const tree = await treeOf(mainGit(services), base);
  const latest = () => store.stamps.latest({ kind: "merge", tree, checks: hashOf([check]) });
  async function compare() {
    if (!fresh && (await hasPassedCleanly(services, tree, all))) return { commit: base, passed: true, reused: true };
    const earlier = fresh ? undefined : await latest();
    if (earlier) return { commit: base, passed: earlier.passed === 1, artifactId: earlier.artifactId, reused: true };
    services.progress(`Running ${check.command} on the base`);
    const problem = await withSpareWorktree(services, base, (worktree) =>
      verifySpare(services, worktree, [check], true),
    ).catch((error: unknown) =>
      error instanceof ToolError && error.code === "COMMAND_FAILED" ? error : Promise.reject(error),
    );
    // Only a run of the check has a result. A failed setup says nothing about it.
    if (problem && !(problem.data && "checks" in problem.data))
      return { commit: base, passed: null, problem: problem.message };
    return { commit: base, passed: !problem, artifactId: (await latest())?.artifactId };
  }
  return locks.hold(`compare ${tree.slice(0, 2)}`, compare, signal);
}

/** Adds to the error of a failed verification how its check ends on the base, or, without `compare`, how to learn that. */
export async function withComparison(
  services: TaskServices,
  { workplace, checks, task: id, fresh }: VerifyRequest,
  error: ToolError,
  compare = false,
): Promise<ToolError> {
  const { code, message, next, data } = error;
  // The checks stop at the first that fails.
  const failed =
    isObject(data) && Array.isArray(data.checks)
      ? checks[data.checks.findIndex((check) => isObject(check) && check.exitCode !== 0)]
      : undefined;
  if (!failed) return error;
  if (!compare)
    return new ToolError(code, message, {
      next: `${next} verify {"compare":true} says whether it failed before your changes.`,
      data,
    });
  const task = id ? await services.store.tasks.get(id) : undefined;
  const commit = task
    ? await forkPoint(services, task)
    : await resolveCommit(gitIn(workplace.path, services.signal), "HEAD");
  if (!commit) return new ToolError(code, `${message} There is no commit to compare with.`, { next, data });
  const base = await compareWithBase(services, commit, failed, checks, fresh);
  const words =
    base.passed === null
      ? `It could not be run on the base. ${base.problem}`
      : base.passed
        ? "It passes on the base, so it did not fail before your changes."
        : "It fails on the base too.";
  const advice =
    base.passed === false
      ? `Compare the two logs: artifact.read {"id":"${base.artifactId}"} has the base's. Mend the failure, or tell the user that it is older. `
      : "";
  return new ToolError(code, `${message} ${words}`, { next: advice + next, data: { base, ...data } });
}
