import type { ErrorCode } from "../base/errors.js";

/** A commit that a remote's `branch`, such as "origin/main", has. */
export interface UpstreamCommit {
  branch: string;
  commit: string;
}

export interface MergeRequest {
  /** The commit to bring in. */
  source: string;
  message: string;
  /** Brings the changes in as one new commit, in place of the source's own. */
  squash: boolean;
  /** Makes a commit with `message` even where the target could simply move to the source. */
  needsCommit: boolean;
  /** Commits whose changes an earlier squash has put into the target. */
  squashed: string[];
  /** Commits of the source that the target is brought to first, so that a squash leaves them out. */
  upstream?: UpstreamCommit[];
}

export interface MergeFailure {
  code: ErrorCode;
  message: string;
  next: string;
  data: object | null;
}

/** One merge took the target's history from `before` to `after`, and its batch moved the branch to `tip`. */
export interface Landing {
  before: string;
  after: string;
  tip: string;
}

export type MergeOutcome =
  | { landed: Landing }
  | { conflicts: string[]; tip: string }
  /** `isVerdict` if the merged result did not pass, and not if it could not be made or moved. */
  | { failure: MergeFailure; isVerdict: boolean };

export interface MergeProgress {
  /** It is one of a `group` of merges that failed together, as `tree`. */
  suspicion?: { group: string; tree: string; failure: MergeFailure };
  /** Written just before the branch moves, so that the result outlasts a process that is killed just after. */
  landing?: Landing;
  outcome?: MergeOutcome;
}

export interface QueuedMerge extends MergeRequest, MergeProgress {
  id: string;
  target: string;
  task: string | null;
  /** Merges of one kind have the same checks and the same rights, so one run can verify them together. */
  kind: string;
  /** Whether the process that waits for it is alive. */
  isAwaited: boolean;
  createdAt: number;
}

export interface MergeQueue {
  /** Adds a merge that this process waits for. */
  join(merge: Pick<QueuedMerge, "id" | "target" | "task" | "kind"> & { request: MergeRequest }): Promise<void>;
  /** Oldest first. */
  list(target?: string): Promise<QueuedMerge[]>;
  outcomeOf(id: string): Promise<MergeOutcome | undefined>;
  /** Returns false if the merge has left the queue. */
  note(id: string, progress: MergeProgress): Promise<boolean>;
  leave(id: string): Promise<void>;
}

/** Each waiting merge's place among those for its target, from 1. */
export function placesIn(queue: QueuedMerge[]) {
  const waiting = queue.filter(({ isAwaited, outcome }) => isAwaited && !outcome);
  return waiting.map((merge) => {
    const line = waiting.filter(({ target }) => target === merge.target);
    return { id: merge.id, task: merge.task, place: line.indexOf(merge) + 1, of: line.length };
  });
}
