// Answers whether a check failed before a task changed anything.

import { ToolError } from "../../base/errors.js";
import { isObject } from "../../base/formats/json.js";
import { gitIn, resolveCommit } from "../../base/git/git.js";
import type { Check } from "../../base/settings/checks.js";
import { forkPoint } from "../overview.js";
import { mainGit, type TaskServices } from "../services.js";
import { withSpareWorktree } from "../worktree/spare.js";
import { hashOf, hasPassedCleanly, treeOf } from "./evidence.js";
import { checkResultsIn, type VerifyRequest } from "./verification.js";
import { verifySpare } from "./verify-spare.js";

interface BaseResult {
  commit: string;
  /** Null if the check could not be run, for the reason in `problem`. */
  passed: boolean | null;
  problem?: string;
  artifactId?: string;
  reused?: boolean;
}

/**
 * How the last of `checks` ends on the commit `base`. Those before it run too, since it may need what they make, such as a
 * build. `all` are the checks that they begin. The result is kept for other tasks.
 */
async function compareWithBase(services: TaskServices, base: string, checks: Check[], all: Check[], fresh = false) {
  const { store, locks, signal } = services;
  const tree = await treeOf(mainGit(services), base);
  async function keptResult(): Promise<BaseResult | undefined> {
    const stamp = await store.stamps.latest({ kind: "merge", tree, checks: hashOf(checks) });
    if (!stamp) return undefined;
    const { passed, artifactId, summary } = stamp;
    const failedAt = checkResultsIn(stamp).findIndex(({ exitCode }) => exitCode !== 0);
    return passed === 1 || failedAt === checks.length - 1
      ? { commit: base, passed: passed === 1, artifactId }
      : { commit: base, passed: null, artifactId, problem: `An earlier check fails there: ${summary}.` };
  }
  async function compare(): Promise<BaseResult> {
    if (!fresh && (await hasPassedCleanly(services, tree, all))) return { commit: base, passed: true, reused: true };
    const earlier = fresh ? undefined : await keptResult();
    if (earlier) return { ...earlier, reused: true };
    services.progress(`Running ${checks.at(-1)?.command} on the base`);
    const problem = await withSpareWorktree(services, base, (worktree) =>
      verifySpare(services, worktree, checks, true),
    ).catch((error: unknown) =>
      error instanceof ToolError && error.code === "COMMAND_FAILED" ? error : Promise.reject(error),
    );
    // Only a run of the check has a result. A failed setup says nothing about it.
    if (problem && !(problem.data && "checks" in problem.data))
      return { commit: base, passed: null, problem: problem.message };
    return (await keptResult()) ?? { commit: base, passed: !problem };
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
  const failedAt =
    isObject(data) && Array.isArray(data.checks)
      ? data.checks.findIndex((check) => isObject(check) && check.exitCode !== 0)
      : -1;
  if (failedAt < 0) return error;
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
  const base = await compareWithBase(services, commit, checks.slice(0, failedAt + 1), checks, fresh);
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
