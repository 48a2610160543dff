// Waiting in the merge queue. The queue has no process of its own: whichever waiting call gets the lock runs one round for all
// (see round.ts). All that a round has found out is in the store, so any process may be killed at any moment.

import { setTimeout as sleep } from "node:timers/promises";
import { ToolError } from "../../base/errors.js";
import { newId } from "../../base/hash.js";
import { type Landing, type MergeOutcome, type MergeRequest, placesIn } from "../../store/merge-queue.js";
import type { TaskServices } from "../services.js";
import { localBranch } from "./local-branch.js";
import { type Leader, runRound } from "./round.js";
import { teamBranch, teamRemote } from "./team-branch.js";

const MAX_OVERTAKINGS = 5;
const LOOK_EVERY_MS = 100;
/** Finding a place asks after every waiting process, so it is done less often. */
const LOOKS_PER_PLACE = 30;

export interface Merge extends MergeRequest, Pick<Leader, "verification"> {
  target: string;
  task: string | null;
  /** The commit at which to create the target, if there is no such local branch yet. */
  fallback: string | undefined;
  /** Runs before the merge leaves the queue, so that a later round finds a squash either there or in the records. */
  record?(landing: Landing): Promise<void>;
}

/** Says the merge's place whenever that changes. Returns its outcome, once it has one. */
async function watch(services: TaskServices, id: string, target: string, signal: AbortSignal): Promise<MergeOutcome> {
  const { mergeQueue } = services.store;
  for (let looks = 0, said = ""; ; looks++) {
    await sleep(LOOK_EVERY_MS, undefined, { signal });
    const outcome = await mergeQueue.outcomeOf(id);
    if (outcome) return outcome;
    const own =
      looks % LOOKS_PER_PLACE === 0 && placesIn(await mergeQueue.list(target)).find((merge) => merge.id === id);
    const text = own
      ? `Place ${own.place} of ${own.of} in the queue for ${target}. Merges that wait together are verified together`
      : said;
    if (text !== said && !signal.aborted) services.progress(text);
    said = text;
  }
}

/** Runs `action` under the target's lock, unless another process settles the merge first. Returns its outcome, if it has one. */
async function takeTurn(services: TaskServices, id: string, target: string, action: () => Promise<void>) {
  const waiting = new AbortController();
  const signal = AbortSignal.any([services.signal, waiting.signal]);
  const outcomeNow = () => services.store.mergeQueue.outcomeOf(id);
  let seen: MergeOutcome | undefined;
  const watching = watch(services, id, target, signal).then(
    (outcome) => {
      seen = outcome;
      waiting.abort();
    },
    // If the store is out of reach, the round says so.
    () => {},
  );
  let hasLock = false;
  const lead = async () => {
    hasLock = true;
    waiting.abort();
    if (!(await outcomeNow())) await action();
  };
  try {
    await services.store.hold(`merge ${target}`, lead, signal);
  } catch (error) {
    if (hasLock || !seen) throw error;
  } finally {
    waiting.abort();
    await watching;
  }
  return seen ?? outcomeNow();
}

/**
 * Merges into a branch through its queue, across processes and machines. The merge is made and verified in another worktree,
 * together with the others that wait. The branch then moves in one step, and only if nobody else has moved it.
 */
export async function mergeInto(
  services: TaskServices,
  { target, task, fallback, verification, record, ...request }: Merge,
) {
  const { mergeQueue } = services.store;
  const remote = await teamRemote(services);
  const destination = remote ? teamBranch(services, remote, target) : localBranch(services, target, fallback);
  const id = newId("queued");
  const kind = verification ? `${verification.kind} ${await services.sandbox.rights()}` : "unverified";
  let overtakings = 0;
  const join = () => mergeQueue.join({ id, target, task, kind, request });
  async function lead(): Promise<void> {
    // While this process is cut off from the database, another machine takes it for dead and drops its merge.
    if (!(await mergeQueue.list(target)).some((merge) => merge.id === id)) await join();
    if ((await runRound(services, { id, target, kind, destination, verification })) === "overtaken") overtakings++;
    if (overtakings < MAX_OVERTAKINGS) return;
    throw new ToolError("CONFLICT", `${target} moved each time the merge was ready, so nothing was merged.`, {
      next: "Merge again once it is quieter.",
    });
  }
  let outcome: MergeOutcome | undefined;
  let isOffered = false;
  try {
    await join();
    isOffered = remote !== undefined && placesIn(await mergeQueue.list(target)).length > 1;
    if (isOffered) await destination.offer?.(id, request.source);
    while (!outcome) outcome = await takeTurn(services, id, target, lead);
    if ("landed" in outcome) await record?.(outcome.landed);
  } finally {
    await Promise.allSettled([mergeQueue.leave(id), isOffered && destination.withdraw?.(id)]);
  }
  if (!("landed" in outcome)) return outcome;
  const { before, after, tip } = outcome.landed;
  const moved = before !== after;
  const warnings = (await destination.afterMerge?.(tip)) ?? [];
  return { before, after, commit: tip, moved, ...(remote && moved && { pushedTo: remote }), warnings };
}
