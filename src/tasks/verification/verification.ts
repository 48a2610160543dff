import { readFileSync } from "node:fs";
import { ToolError } from "../../base/errors.js";
import { gitIn } from "../../base/git/git.js";
import { sha256 } from "../../base/hash.js";
import type { Check } from "../../base/settings/checks.js";
import { plural } from "../../base/text.js";
import type { Stamp } from "../../store/work.js";
import type { TaskServices, Workplace } from "../services.js";
import { excerptOf } from "../worktree/excerpt.js";
import { surroundingsOf } from "../worktree/extras.js";
import { setupAdvice } from "../worktree/missing-files.js";
import { pathsOfTree } from "../worktree/outside-git.js";
import { type CheckResult, failureText, NO_SUCH_PROGRAM } from "../worktree/run-commands.js";
import { coverageOf } from "./coverage.js";
import { addStamp, hashOf, workingTree } from "./evidence.js";
import type { Run, Subject } from "./run-and-stamp.js";
import { runAndStamp } from "./run-and-stamp.js";

export interface VerifyRequest extends Subject {
  /** Quick checks have their own queue, so that they never wait for a slow suite. */
  quick?: boolean;
  /** Runs every check, even those that have passed on the same files before. */
  fresh?: boolean | undefined;
}

export interface Verification {
  passed: boolean;
  tree: string;
  artifactId: string;
  checks: Omit<CheckResult, "output">[];
  /** The result was taken from a concurrent run of the same checks on the same files. */
  joined?: true;
  /** How long the verification waited for a free slot. */
  queuedMs?: number;
  warnings?: string[];
}

export const checkResultsIn = ({ results }: Stamp): Verification["checks"] =>
  JSON.parse(results ?? '{"checks":[]}').checks;

/** Turns a stamp into a result. A failed stamp is thrown as an error, with the output that `failure` returns. */
async function toVerification(
  services: TaskServices,
  workplace: Workplace,
  stamp: Stamp,
  more: Partial<Verification>,
  failure: () => string,
): Promise<Verification> {
  const { tree, artifactId, summary } = stamp;
  const verification = {
    passed: stamp.passed === 1,
    tree,
    artifactId,
    checks: checkResultsIn(stamp),
    ...more,
  };
  if (stamp.passed) return verification;
  const text = failure();
  const lacksProgram = verification.checks.some(({ exitCode }) => exitCode === NO_SUCH_PROGRAM);
  const fix =
    (stamp.kind === "verify" && (await setupAdvice(services, workplace, text))) ||
    (lacksProgram ? "A program was not found. Install it" : "Mend what it reports");
  throw new ToolError("COMMAND_FAILED", `${summary}.`, {
    next: `${fix}, then verify again. All its output: artifact.read {"id":"${artifactId}"}.`,
    data: { ...verification, text },
  });
}

/** The checks that have passed before on the files that they cover, and so need not run. */
async function passedEarlier({ store, mask }: TaskServices, coverage: Map<Check, string>, mustBeClean: boolean) {
  const earlier: Run["earlier"] = new Map();
  for (const [check, tree] of coverage) {
    const stamp = await store.stamps.latest({ kind: "check", tree, checks: hashOf([check]) });
    if (!stamp?.passed || (mustBeClean && !stamp.isClean)) continue;
    const output = `Not run: it passed on the same files in ${stamp.artifactId}.`;
    const result = { command: mask(check.command), exitCode: 0, durationMs: 0, reused: true, output } as const;
    earlier.set(check, { result, isClean: stamp.isClean === 1 });
  }
  return earlier;
}

/** Whether each check has passed cleanly on the files that it covers in `tree`, so that nothing would run. */
export async function allPassedEarlier(
  services: TaskServices,
  workplace: Workplace,
  tree: string,
  checks: Check[],
): Promise<boolean> {
  const { hashes } = await coverageOf(gitIn(workplace.path, services.signal), tree, checks);
  return (await passedEarlier(services, hashes, true)).size === checks.length;
}

/** The files of `tree`, and what else the checks can see. The temporary worktree of a merge holds nothing else. */
async function lookAround(services: TaskServices, { workplace, kind }: VerifyRequest, tree: string) {
  if (kind === "merge") return { files: [], surroundings: { isClean: true, key: "" } };
  const files = await pathsOfTree(gitIn(workplace.path, services.signal), tree);
  return { files, surroundings: await surroundingsOf(services, workplace, files) };
}

/** Reuses the result of a run of the same checks on the same tree, if one has ended since `requestedAt`. */
async function reuseConcurrentRun(services: TaskServices, request: VerifyRequest, tree: string, requestedAt: number) {
  const { workplace, checks, task, kind } = request;
  const { stamps, artifacts } = services.store;
  const other = await stamps.latest({ tree, checks: hashOf(checks) });
  if (!other || other.createdAt <= requestedAt) return undefined;
  const isOwn = other.task === task && other.kind === kind;
  // Share only a clean pass between tasks: a failure may come from the other task's database, and a result that depends
  // on ignored files says nothing about another worktree.
  if (!isOwn && !(other.passed && other.isClean)) return undefined;
  if (!isOwn && (await lookAround(services, request, tree)).surroundings.key !== "") return undefined;
  const stamp = isOwn ? other : await addStamp(services, { ...other, task, kind });
  const artifact = stamp.passed ? undefined : await artifacts.find(stamp.artifactId, null);
  const file = artifact && (await artifacts.fileOf(artifact));
  return toVerification(services, workplace, stamp, { joined: true }, () =>
    file ? excerptOf(readFileSync(file, "utf8")) : "",
  );
}

/** Runs the checks once `[verify] concurrency` allows. Returns undefined if the files changed during the wait. */
async function verifyInFreeSlot(
  services: TaskServices,
  request: VerifyRequest,
  tree: string,
  queue: { since?: number },
) {
  const { locks, settings, signal, progress } = services;
  const git = gitIn(request.workplace.path, signal);
  const { hashes, warnings } = await coverageOf(git, tree, request.checks);
  async function prepareRun(): Promise<Run> {
    const { files, surroundings } = await lookAround(services, request, tree);
    const coverage = new Map([...hashes].map(([check, hash]) => [check, hash + surroundings.key]));
    const earlier = request.fresh ? new Map() : await passedEarlier(services, coverage, surroundings.isClean);
    return { tree, files, surroundings, coverage, earlier };
  }
  const run = async () => {
    if (queue.since && (await workingTree(git)) !== tree) return undefined;
    const more = {
      ...(queue.since && { queuedMs: Date.now() - queue.since }),
      ...(warnings.length > 0 && { warnings }),
    };
    const { stamp, results } = await runAndStamp(services, request, await prepareRun());
    return toVerification(services, request.workplace, stamp, more, () => failureText(results));
  };
  if (hashes.size === request.checks.length && (await prepareRun()).earlier.size === hashes.size) return run();
  const { concurrency } = settings.verify;
  return locks.holdOneOf(request.quick ? "quick checks" : "checks", concurrency, run, signal, () => {
    queue.since ??= Date.now();
    progress(
      `Queued behind other checks: [verify] concurrency lets ${plural(concurrency, "verification")} run at once`,
    );
  });
}

/** Runs the checks on the current files, and stamps their tree. Concurrent requests, in any process, share one run. */
export async function verifyTree(services: TaskServices, request: VerifyRequest): Promise<Verification> {
  const { locks, signal, progress } = services;
  const git = gitIn(request.workplace.path, signal);
  const requestedAt = Date.now();
  const queue = {};
  for (;;) {
    const tree = await workingTree(git);
    let waited = false;
    const attempt = async () => {
      const joined = request.fresh ? undefined : await reuseConcurrentRun(services, request, tree, requestedAt);
      if (joined || (waited && (await workingTree(git)) !== tree)) return joined;
      return verifyInFreeSlot(services, request, tree, queue);
    };
    // Lock files are never deleted, so hash the trees into 4,096 locks in place of one lock for each tree.
    const lock = `verify ${sha256(tree + hashOf(request.checks)).slice(0, 3)}`;
    const verification = await locks.hold(lock, attempt, signal, () => {
      waited = true;
      progress("Joined the verification of these files that is under way");
    });
    if (verification) return verification;
  }
}
