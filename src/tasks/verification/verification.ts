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
  /** The task that the evidence is for. A merged result is checked in another place than the task's own. */
  task: string | null;
  kind: "verify" | "merge";
  /** Quick checks have turns of their own, so that they never wait for a slow suite. */
  quick?: boolean;
  /** Runs every check, whatever has passed before. */
  fresh?: boolean | undefined;
  /** The result may rest on files that are in no tree, so no other verification may build on it. */
  alone?: boolean;
}

export interface Verification {
  passed: boolean;
  tree: string;
  artifactId: string;
  checks: Omit<CheckResult, "output">[];
  /** The result is that of a run which was under way. */
  joined?: true;
  /** How long it waited for its turn. */
  queuedMs?: number;
  warnings?: string[];
}

const resultsIn = ({ results }: Stamp): Pick<VerifyRequest, "alone"> & Pick<Verification, "checks"> =>
  JSON.parse(results ?? '{"checks":[]}');

/** A failure is thrown, with the end of its output. */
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

/** Runs the checks that `earlier` lacks, and stamps what they saw. */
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
  // An edit that is undone again leaves the tree as it was, though the checks may have seen it.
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

  // A check stands by itself while its own files were left alone, so an edit elsewhere does not cost its time again.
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

/** The result of a run of the same checks on the same tree that has ended since `asked`. */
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
  // Another task's failure may be its database's, and a result that rests on ignored files says nothing of others.
  if (!isOwn && (!other.passed || alone || resultsIn(other).alone)) return undefined;
  const stamp = isOwn ? other : await addStamp(services, { ...other, task, kind });
  const artifact = stamp.passed ? undefined : await artifacts.find(stamp.artifactId, null);
  const file = artifact && (await artifacts.fileOf(artifact));
  return toVerification(services, workplace, stamp, { joined: true }, () =>
    file ? excerptOf(readFileSync(file, "utf8")) : "",
  );
}

/** Undefined where the files have changed while it waited for its turn. */
async function verifyInFreeSlot(services: TaskServices, request: VerifyRequest, tree: string, queue: { since?: number }) {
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

/** Checks the files as they are, and stamps their tree. Of the runs for one tree, in any process, only the first runs. */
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
    // A lock is a file that stays, so there are 4,096 of these rather than one for every tree.
    const lock = `verify ${sha256(tree + hashOf(request.checks)).slice(0, 3)}`;
    const verification = await locks.hold(lock, attempt, signal, () => {
      waited = true;
      progress("Joined the verification of these files that is under way");
    });
    if (verification) return verification;
  }
}
