import type { Consoles, Tokens } from "./access.js";
import type { Approvals } from "./approval-records.js";
import type { MergeAttempts, Messages, Questions } from "./conversation.js";
import type { MergeQueue } from "./merge-queue.js";
import type { OAuthRecords } from "./oauth.js";
import type { Notes, Stamps, Tasks } from "./work.js";

/** The store's records and query interfaces, for both kinds of database. Times are epoch milliseconds. */

export type TraceStatus = "running" | "ok" | "error" | "approval_required" | "interrupted";

export interface Trace {
  id: string;
  tool: string;
  /** Null if the call failed before its effect was known. */
  effect: string | null;
  task: string | null;
  /** The trace id of the batch or code.run call that made this call. */
  parent?: string | null;
  caller: string;
  /** The input as JSON, shortened and with secrets masked. `result` is stored in the same way. */
  input: string;
  result: string | null;
  status: TraceStatus;
  errorCode: string | null;
  errorMessage: string | null;
  /** The ids of the approval or the standing grants that allowed the call, separated by spaces. */
  approvedBy?: string | null;
  /** The artifact that holds the output, if the output was too long for the reply. */
  artifactId: string | null;
  startedAt: number;
  durationMs: number | null;
}

export interface TraceDetail extends Trace {
  /** The masked end of what a failed call printed. */
  output: string | null;
  /** The artifacts that the call made or named, such as a verification's log, or output that was too long. */
  artifacts: Pick<Artifact, "id" | "name">[];
}

export interface TraceFilter {
  /** A tool's name, or a prefix followed by `*`, in any letter case. */
  tool?: string | undefined;
  status?: TraceStatus | undefined;
  task?: string | undefined;
  /** Selects the inner calls of this trace id. Null selects only top-level calls. */
  parent?: string | null | undefined;
  /** Only traces older than this one. */
  before?: Pick<Trace, "id" | "startedAt"> | undefined;
  limit: number;
}

export interface Counts {
  calls: number;
  errors: number;
  interrupted: number;
}

/** Statistics on the calls that ended in a time range. Percentiles come from a histogram, and are accurate to 30%. */
export interface Usage {
  /** The totals for each tool, the most called first. The durations are null if none of its calls has one. */
  tools: (Counts & { tool: string; p50Ms: number | null; p95Ms: number | null })[];
  /** The totals for each minute or hour that had calls, oldest first. */
  periods: (Counts & { at: number })[];
}

export interface UsageFilter {
  /** The length of a period. Counts by the minute are kept for only a day. */
  by: "minute" | "hour";
  since: number;
  tool?: TraceFilter["tool"];
}

export interface Traces {
  /** Adds or replaces a trace, and resolves once it is committed. */
  write(trace: Trace): Promise<void>;
  /** Queues a trace to be written with the next batch. */
  queue(trace: Trace): void;
  flush(): Promise<void>;
  /** Lists the matching traces, newest first. */
  list(filter: TraceFilter): Promise<Trace[]>;
  /** Finds a trace by its id, or by a prefix that matches only one id. */
  get(id: string): Promise<TraceDetail | undefined>;
  /** Reads precomputed counts, so the cost does not grow with the number of traces. */
  usage(filter: UsageFilter): Promise<Usage>;
  /**
   * Returns a value that changes within 200 ms when any process starts a mutating call or ends a call. Cheap to poll.
   */
  revision(): Promise<string>;
}

/** The saved result of a call that may be asked for again: one with a `requestId`, or one that answered `running`. */
export interface Outcome {
  traceId: string;
  inputHash: string | null;
  /** The envelope as JSON. Null until the call ends. */
  envelope: string | null;
  /** True if the call's process died before the call ended. */
  interrupted: boolean;
}

export interface RequestKey {
  key: string;
  inputHash: string;
}

export interface Outcomes {
  /**
   * Records that a call has started. If an earlier call has the same request key, returns that call's outcome instead.
   */
  claim(traceId: string, request?: RequestKey): Promise<Outcome | undefined>;
  /** Saves the envelope of a call that has ended. */
  settle(traceId: string, envelope: string): Promise<void>;
  get(traceId: string): Promise<Outcome | undefined>;
  byRequest(key: string): Promise<Outcome | undefined>;
}

export const MAX_ARTIFACT_BYTES = 64 * 1024 * 1024;

export interface Artifact {
  id: string;
  name: string;
  /** Counts from 1 for each name within a task. */
  version: number;
  /** `output` is a result that was too long for its reply. `saved` is content that was saved on purpose. */
  kind: "saved" | "output";
  task: string | null;
  hash: string;
  bytes: number;
  createdAt: number;
}

export interface Artifacts {
  /**
   * Saves a new version. If the latest version is a `saved` one with the same content, returns that version instead.
   */
  save(artifact: Pick<Artifact, "name" | "kind" | "task">, content: Buffer): Promise<Artifact>;
  /** Finds an artifact by id, or else the latest version with that name in `task`. */
  find(idOrName: string, task: string | null): Promise<Artifact | undefined>;
  /** Lists the matching artifacts, newest first. */
  list(filter: {
    name?: string | undefined;
    kind?: Artifact["kind"] | undefined;
    task?: string | undefined;
    limit: number;
  }): Promise<Artifact[]>;
  remove(id: string): Promise<void>;
  /** Returns the path of a local file that holds the artifact's content. */
  fileOf(artifact: Artifact): Promise<string>;
}

export interface Retention {
  days: number;
  traces: number;
  outputBytes: number;
}

export interface Store {
  readonly traces: Traces;
  readonly outcomes: Outcomes;
  readonly artifacts: Artifacts;
  readonly approvals: Approvals;
  readonly messages: Messages;
  readonly questions: Questions;
  readonly merges: MergeAttempts;
  readonly mergeQueue: MergeQueue;
  readonly tasks: Tasks;
  readonly notes: Notes;
  readonly stamps: Stamps;
  readonly tokens: Tokens;
  readonly oauth: OAuthRecords;
  readonly consoles: Consoles;
  /** Whether other machines may use this store too. */
  readonly isShared: boolean;
  /** Runs `action` while holding the lock `name`, which excludes every other user of the store, on any machine. */
  hold<T>(name: string, action: () => Promise<T>, signal?: AbortSignal): Promise<T>;
  /**
   * Opens and migrates the database, if needed. Every other method does so too. After a shared database has failed to
   * open, this method throws at once and retries in the background, whereas the others wait for the retry.
   */
  ready(): Promise<void>;
  /**
   * Deletes records past `retention`. Unless `force` is set, returns false at once if any process pruned in the last
   * hour.
   */
  prune(retention: Retention, options?: { force?: boolean; now?: number }): Promise<boolean>;
  close(): Promise<void>;
}
