// One round of the merge queue, run by the waiting call that holds the target's lock.
//
// A round verifies all waiting merges of one kind together, and lands them if they pass. If they fail, they become suspects.
// A round for suspects splits them into groups, and verifies them several times at once, each time without one group. The first
// of those to pass lands, so the suspects are fewer each round, until one is left with a failure of its own.

import { setTimeout as sleep } from "node:timers/promises";
import { ToolError } from "../../base/errors.js";
import { isAncestor } from "../../base/git/branches.js";
import { type Git, resolveCommit } from "../../base/git/git.js";
import { newId } from "../../base/hash.js";
import type { Landing, MergeFailure, MergeOutcome, QueuedMerge } from "../../store/merge-queue.js";
import { mainGit, type TaskServices } from "../services.js";
import { sharingWork, squashedInto } from "../squashes.js";
import { treeOf } from "../verification/evidence.js";
import { MAX_SPARE_WORKTREES, type SpareWorktree, withSpareWorktree } from "../worktree/spare.js";
import { asFailure, type Chain, canFastForward, mergeInOrder } from "./chain.js";
import type { Destination } from "./local-branch.js";

const MAX_QUIET_MS = 1000;
const MAX_QUIET_WAITS = 10;
/** How long the result of a merge whose caller was killed is kept for a repeat. */
const KEEP_RESULT_MS = 24 * 60 * 60 * 1000;

export interface Verification {
  /** Equal for merges that need the same checks. */
  kind: string;
  /** How long the checks took the last time, or 0. */
  durationMs: number;
  /** Whether a commit may land without a run. */
  hasPassed(commit: string): Promise<boolean>;
  /** Checks a merged result, and throws if it fails. */
  verify(services: TaskServices, worktree: SpareWorktree): Promise<void>;
}

export interface Leader {
  /** The id of its own merge. */
  id: string;
  target: string;
  kind: string;
  destination: Destination;
  verification: Verification | undefined;
}

interface Trial extends Chain {
  failure?: MergeFailure | undefined;
  /** The failure is not that of the checks: the branch could not be moved there. */
  isRefused?: boolean;
}

const settle = ({ store }: TaskServices, { id }: QueuedMerge, outcome: MergeOutcome) =>
  store.mergeQueue.note(id, { outcome });

/** How a merge has landed in the history of `tip`, if it has. */
async function landingIn(git: Git, { outcome, landing }: QueuedMerge, tip: string): Promise<Landing | undefined> {
  const planned = outcome && "landed" in outcome ? outcome.landed : landing;
  const isThere = planned && (await resolveCommit(git, planned.tip)) && (await isAncestor(git, planned.tip, tip));
  return isThere ? planned : undefined;
}

/** The merges of the leader's kind that wait. Settles those that have landed, and drops those that nobody waits for. */
async function waitingMerges(services: TaskServices, { target, kind, destination }: Leader, tip: string) {
  const git = mainGit(services);
  const queue = await services.store.mergeQueue.list(target);
  const waiting: QueuedMerge[] = [];
  const landings = new Map<string, MergeOutcome>();
  for (const merge of queue) {
    const { id, source, isAwaited, outcome } = merge;
    const landing = isAwaited && outcome ? undefined : await landingIn(git, merge, tip);
    const own = landing && { landed: landing };
    if (!isAwaited) {
      if (own) landings.set(source, own);
      const isRepeated = queue.some((other) => other.isAwaited && other.source === source);
      if (own && !isRepeated && merge.createdAt > Date.now() - KEEP_RESULT_MS) continue;
      await Promise.all([services.store.mergeQueue.leave(id), destination.withdraw?.(id)]);
    } else if (!outcome) {
      const landed = own ?? landings.get(source);
      if (landed) await settle(services, merge, landed);
      else if (merge.kind === kind) waiting.push(merge);
    }
  }
  // Another machine's commit may be out of reach. That merge then waits for a round of its own.
  const present = await Promise.all(waiting.map(({ source }) => resolveCommit(git, source)));
  const missing = waiting.filter((_merge, index) => !present[index]);
  if (missing.length === 0) return waiting;
  await destination.collect?.(missing.map(({ id }) => id));
  const fetched = await Promise.all(waiting.map(({ source }) => resolveCommit(git, source)));
  return waiting.filter((_merge, index) => fetched[index]);
}

/** Adds to each merge the squashes of its commits that have landed while it waited. */
async function withLatestSquashes(services: TaskServices, { target }: Leader, tip: string, merges: QueuedMerge[]) {
  const git = mainGit(services);
  // The queue is read first: a squash is recorded before it leaves.
  const inQueue: string[] = [];
  for (const merge of await services.store.mergeQueue.list(target))
    if (merge.squash && (await landingIn(git, merge, tip))) inQueue.push(merge.source);
  const updated: QueuedMerge[] = [];
  for (const merge of merges) {
    const task = merge.task ? await services.store.tasks.get(merge.task) : undefined;
    const recorded = task ? await squashedInto(services, task, tip) : [];
    updated.push({ ...merge, squashed: [...recorded, ...(await sharingWork(git, tip, merge.source, inQueue))] });
  }
  return updated;
}

/** Waits for merges that are asked for at nearly the same time. It costs a small part of one run of the checks. */
async function waitForOthers({ store, signal }: TaskServices, { target, verification }: Leader): Promise<void> {
  const quietMs = Math.min((verification?.durationMs ?? 0) / 4, MAX_QUIET_MS);
  for (let waits = 0; waits < MAX_QUIET_WAITS; waits++) {
    const newest = Math.max(...(await store.mergeQueue.list(target)).map(({ createdAt }) => createdAt));
    const left = Math.min(newest + quietMs - Date.now(), quietMs);
    if (!(left > 0)) return;
    await sleep(left, undefined, { signal });
  }
}

/** Merges `merges` onto `tip`, and verifies the result, without moving a branch. */
function tryOut(services: TaskServices, leader: Leader, tip: string, merges: QueuedMerge[]): Promise<Trial> {
  return withSpareWorktree(services, tip, async (worktree) => {
    const chain = await mergeInOrder(services, worktree.workplace.path, tip, merges);
    if (chain.commit === tip) return chain;
    const tree = await treeOf(mainGit(services), chain.commit);
    const known = merges.find(({ suspicion }) => suspicion?.tree === tree)?.suspicion?.failure;
    const refusal = await leader.destination
      .refuse?.(chain.commit)
      .catch((error: unknown) => asFailure(services, error));
    if (refusal) return { ...chain, failure: refusal, isRefused: true };
    if (known) return { ...chain, failure: known };
    const failure = await leader.verification?.verify(services, worktree).catch((error: unknown) => {
      // If the checks cannot run here, that says nothing about the merges, and another process may do better.
      if (error instanceof ToolError && error.code === "UNAVAILABLE") throw error;
      return asFailure(services, error);
    });
    return { ...chain, failure: failure ?? undefined };
  });
}

/** Tries several batches at once, and stops at the first that passes. Returns that one, or else all. */
async function tryEach(services: TaskServices, leader: Leader, tip: string, batches: QueuedMerge[][]) {
  const over = new AbortController();
  const each = { ...services, signal: AbortSignal.any([services.signal, over.signal]) };
  let passed: Trial | undefined;
  const results = await Promise.allSettled(
    batches.map(async (batch) => {
      const trial = await tryOut(each, leader, tip, batch);
      if (trial.failure || trial.links.length === 0) return trial;
      passed ??= trial;
      over.abort();
      return trial;
    }),
  );
  if (passed) return [passed];
  return results.map((result) => {
    if (result.status === "rejected") throw result.reason;
    return result.value;
  });
}

async function land(services: TaskServices, { destination }: Leader, tip: string, chain: Chain) {
  const { commit, links } = chain;
  const landings = links.map(({ merge, before, after }) => ({ merge, landed: { before, after, tip: commit } }));
  // A merge that was cancelled meanwhile must not land, so the rest are tried again without it.
  for (const { merge, landed } of landings)
    if (!(await services.store.mergeQueue.note(merge.id, { landing: landed }))) return undefined;
  const moved =
    commit === tip || (await destination.advance(tip, commit).catch((error: unknown) => asFailure(services, error)));
  if (!moved) return "overtaken";
  // A remote may refuse one task's commit, such as for a large file, so the batch is split to find out.
  if (moved !== true && moved.code === "DENIED" && links.length > 1) {
    await blame(services, { ...chain, failure: moved, isRefused: true });
    return undefined;
  }
  for (const { merge, landed } of landings)
    await settle(services, merge, moved === true ? { landed } : { failure: moved, isVerdict: false });
  return undefined;
}

function split<Item>(items: Item[], count: number): Item[][] {
  const end = (index: number) => Math.floor((index * items.length) / count);
  return Array.from({ length: count }, (_group, index) => items.slice(end(index), end(index + 1)));
}

/** Records that a trial has failed: as the outcome of its only merge, or as a suspicion of all. */
async function blame(services: TaskServices, { links, commit, failure, isRefused }: Trial): Promise<void> {
  if (!failure) return;
  const tree = isRefused ? "" : await treeOf(mainGit(services), commit);
  const suspicion = { group: newId("group"), tree, failure };
  for (const { merge } of links)
    if (links.length === 1) await settle(services, merge, { failure, isVerdict: !isRefused });
    else await services.store.mergeQueue.note(merge.id, { suspicion });
}

/** Returns "overtaken" if someone else moved the branch first. */
export async function runRound(services: TaskServices, leader: Leader): Promise<"overtaken" | undefined> {
  const { target, destination, verification } = leader;
  const git = mainGit(services);
  const tip = await destination.tip();
  if (!tip) throw new ToolError("NOT_FOUND", `There is no branch ${target}.`, { next: "Ask the user to restore it." });

  let waiting = await waitingMerges(services, leader, tip);
  const own = waiting.find(({ id }) => id === leader.id);
  if (!own) return undefined;
  const isThere = await isAncestor(git, own.source, tip);
  if (isThere || ((await canFastForward(git, tip, own)) && (await (verification?.hasPassed(own.source) ?? true)))) {
    const commit = isThere ? tip : own.source;
    return land(services, leader, tip, { commit, links: [{ merge: own, before: tip, after: commit }], setAside: [] });
  }

  const group = waiting.find(({ suspicion }) => suspicion)?.suspicion?.group;
  if (!group) await waitForOthers(services, leader);
  waiting = group
    ? waiting.filter(({ suspicion }) => suspicion?.group === group)
    : await waitingMerges(services, leader, tip);
  waiting = await withLatestSquashes(services, leader, tip, waiting);
  const ways = Math.min(waiting.length, Math.max(services.settings.verify.concurrency, 2), MAX_SPARE_WORKTREES);
  const groups = group && ways > 1 ? split(waiting, ways) : [];
  const batches = groups.toReversed().map((leftOut) => waiting.filter((merge) => !leftOut.includes(merge)));
  const trials = await tryEach(services, leader, tip, batches.length > 0 ? batches : [waiting]);

  for (const { merge, outcome } of trials.flatMap(({ setAside }) => setAside)) await settle(services, merge, outcome);
  const [first] = trials;
  if (first && !first.failure && trials.length === 1) return land(services, leader, tip, first);
  if (groups.length <= 2) {
    for (const trial of trials) await blame(services, trial);
    return undefined;
  }
  // More than one group is at fault, so each is looked into by itself.
  for (const members of groups) {
    const group = newId("group");
    const settled = trials.flatMap(({ setAside }) => setAside.map(({ merge }) => merge));
    for (const { id, suspicion } of members.filter((merge) => !settled.includes(merge)))
      if (suspicion) await services.store.mergeQueue.note(id, { suspicion: { ...suspicion, group } });
  }
  return undefined;
}
