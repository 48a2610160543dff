import { readFileSync } from "node:fs";
import { ToolError } from "../../base/errors.js";
import { matchPatterns } from "../../base/files/patterns.js";
import { gitIn } from "../../base/git/git.js";
import { sha256 } from "../../base/hash.js";
import type { Check } from "../../base/settings/checks.js";
import { clip, plural } from "../../base/text.js";
import type { Stamp } from "../../store/work.js";
import type { TaskServices } from "../services.js";
import { excerptOf } from "../worktree/excerpt.js";
import { setupAdvice } from "../worktree/missing-files.js";
import {
  type CheckResult,
  failureText,
  logOf,
  NO_SUCH_PROGRAM,
  runChecks,
  summarize,
} from "../worktree/run-commands.js";
import type { Workplace } from "../worktree/workplace.js";
import { filesWritten } from "../worktree/written-files.js";
import { coverageOf } from "./coverage.js";
import { commandsOf } from "./detect.js";
import { addStamp, hashOf, saveEvidence, workingTree } from "./evidence.js";

export interface VerifyRequest {
  workplace: Workplace;
  checks: Check[];
  /** The task that the stamp is for. For a merged result, `workplace` is a temporary worktree and not this task's. */
  task: string | null;
  kind: "verify" | "merge";
  /** Quick checks have their own queue, so that they never wait for a slow suite. */
  quick?: boolean;
  /** Runs every check, even those that have passed on the same files before. */
  fresh?: boolean | undefined;
  /** The result may depend on git-ignored files, so it is not shared with other tasks or reused check by check. */
  alone?: boolean;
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

const resultsIn = ({ results }: Stamp): Pick<VerifyRequest, "alone"> & Pick<Verification, "checks"> =>
  JSON.parse(results ?? '{"checks":[]}');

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
    checks: resultsIn(stamp).checks,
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

/** The results of the checks that have passed before on the files that they cover, and so need not run. */
async function passedEarlier(
  { store, mask }: TaskServices,
  coverage: Map<Check, string>,
): Promise<Map<Check, CheckResult>> {
  const results = new Map<Check, CheckResult>();
  for (const [check, tree] of coverage) {
    const stamp = await store.stamps.latest({ kind: "check", tree, checks: hashOf([check]) });
    const output = `Not run: it passed on the same files in ${stamp?.artifactId}.`;
    if (stamp?.passed)
      results.set(check, { command: mask(check.command), exitCode: 0, durationMs: 0, reused: true, output });
  }
  return results;
}

/** Whether each check has passed on the files that it covers in `tree`, so that nothing would run. */
export async function allPassedEarlier(
  services: TaskServices,
  workplace: Workplace,
  tree: string,
  checks: Check[],
): Promise<boolean> {
  const { hashes } = await coverageOf(gitIn(workplace.path, services.signal), tree, checks);
  return (await passedEarlier(services, hashes)).size === checks.length;
}

/** Runs the checks that are not in `earlier`, and stores stamps. Throws if they passed but files changed meanwhile. */
async function runAndStamp(
  services: TaskServices,
  { workplace, checks, task, kind, alone }: VerifyRequest,
  { tree, coverage, earlier }: { tree: string; coverage: Map<Check, string>; earlier: Map<Check, CheckResult> },
) {
  const git = gitIn(workplace.path, services.signal);
  const started = Date.now();
  const due = checks.filter((check) => !earlier.has(check));
  const ran = await runChecks(services, workplace, commandsOf({ checks: due }), { stopAtFailure: true });
  const results = checks.flatMap((check) => earlier.get(check) ?? ran[due.indexOf(check)] ?? []);
  const passed = ran.every(({ exitCode }) => exitCode === 0);
  const after = due.length > 0 ? await workingTree(git) : tree;
  // Ask the traces too: an edit that was undone leaves the tree unchanged, but the checks may have seen it.
  const edited = kind === "verify" ? await filesWritten(services, task, started) : [];
  const stamp = {
    kind,
    tree,
    task,
    checks: hashOf(checks),
    summary: summarize(results),
    passed: passed ? 1 : 0,
    results: JSON.stringify({ alone, checks: results.map(({ output: _output, ...result }) => result) }),
  } as const;
  const isVoid = passed && (after !== tree || edited.length > 0);
  const kept = isVoid ? undefined : await saveEvidence(services, stamp, logOf(results));
  const log = Buffer.from(`Void: files changed during the run\n\n${logOf(results)}`);
  const artifactId =
    kept?.artifactId ?? (await services.store.artifacts.save({ name: "verify", kind: "saved", task }, log)).id;

  // Also stamp each check whose own files did not change, so that an edit elsewhere does not make it run again.
  const coverageAfter = after === tree ? coverage : (await coverageOf(git, after, due)).hashes;
  for (const [index, check] of due.entries()) {
    const covered = coverage.get(check);
    const result = ran[index];
    if (alone || !covered || !result) continue;
    if (covered !== coverageAfter.get(check) || edited.some(matchPatterns(check.paths ?? []))) continue;
    const own = { tree: covered, checks: hashOf([check]), summary: summarize([result]), artifactId, results: null };
    await addStamp(services, { ...own, kind: "check", task, passed: result.exitCode === 0 ? 1 : 0 });
  }
  if (kept) return { stamp: kept, results };
  const files = (await git.output(["diff", "--name-only", tree, after])).trim().replaceAll("\n", ", ");
  throw new ToolError(
    "CONFLICT",
    `Files changed while the checks ran${files && ` (${clip(files, 300)})`}, so nothing was stamped.`,
    {
      next: "Verify again. If the checks write those files themselves, add them to .gitignore.",
      data: { passed: false },
    },
  );
}

/** Reuses the result of a run of the same checks on the same tree, if one has ended since `requestedAt`. */
async function reuseConcurrentRun(
  services: TaskServices,
  { workplace, checks, task, kind, alone }: VerifyRequest,
  tree: string,
  requestedAt: number,
) {
  const { stamps, artifacts } = services.store;
  const other = await stamps.latest({ tree, checks: hashOf(checks) });
  if (!other || other.createdAt <= requestedAt) return undefined;
  const isOwn = other.task === task && other.kind === kind;
  // Share only a clean pass between tasks: a failure may come from the other task's database, and a result that depends
  // on ignored files says nothing about another worktree.
  if (!isOwn && (!other.passed || alone || resultsIn(other).alone)) return undefined;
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
  const { hashes: coverage, warnings } = await coverageOf(git, tree, request.checks);
  const findReusable = async () => (request.fresh || request.alone ? new Map() : passedEarlier(services, coverage));
  const run = async () => {
    if (queue.since && (await workingTree(git)) !== tree) return undefined;
    const more = {
      ...(queue.since && { queuedMs: Date.now() - queue.since }),
      ...(warnings.length > 0 && { warnings }),
    };
    const { stamp, results } = await runAndStamp(services, request, { tree, coverage, earlier: await findReusable() });
    return toVerification(services, request.workplace, stamp, more, () => failureText(results));
  };
  if ((await findReusable()).size === request.checks.length) return run();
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
