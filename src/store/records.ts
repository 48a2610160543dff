import type { Consoles, Tokens } from "./access.js";
import type { Notes, Stamps, Tasks } from "./work.js";

/** What the store holds and how it is asked. Nothing here depends on the kind of database. Times are epoch milliseconds. */

export type TraceStatus = "running" | "ok" | "error" | "approval_required" | "interrupted";

export interface Trace {
  id: string;
  tool: string;
  /** Null where the call failed before its effect was known. */
  effect: string | null;
  task: string | null;
  /** The batch or code.run that made the call. */
  parent?: string | null;
  caller: string;
  /** JSON, shortened and with secrets masked, as is `result`. */
  input: string;
  result: string | null;
  status: TraceStatus;
  errorCode: string | null;
  errorMessage: string | null;
  /** The ids of the approval or the standing grants that the call rested on, with spaces between. */
  approvedBy?: string | null;
  /** Where the output went, if it was too long for the reply. */
  artifactId: string | null;
  startedAt: number;
  durationMs: number | null;
}

export interface TraceFilter {
  /** A name, or a start of one followed by `*`. */
  tool?: string | undefined;
  status?: TraceStatus | undefined;
  task?: string | undefined;
  /** Null for the calls that no other made. */
  parent?: string | null | undefined;
  /** Only traces older than this one. */
  before?: Pick<Trace, "id" | "startedAt"> | undefined;
  limit: number;
}

export interface Counts {
  calls: number;
  errors: number;
}

/** The calls that ended in a span of time. Percentiles come from bands of duration, and are within 30%. */
export interface Usage {
  /** The most called first. */
  tools: (Counts & { tool: string; p50Ms: number; p95Ms: number })[];
  /** Oldest first, and only those that had calls. */
  periods: (Counts & { at: number })[];
}

export interface UsageFilter {
  /** Minutes are kept for a day. */
  by: "minute" | "hour";
  since: number;
  tool?: string | undefined;
}

export interface Traces {
  /** Adds or replaces a trace, and has committed it on return. */
  write(trace: Trace): Promise<void>;
  /** Adds a trace to the next batch. */
  queue(trace: Trace): void;
  flush(): Promise<void>;
  /** Newest first. */
  list(filter: TraceFilter): Promise<Trace[]>;
  /** By id, or by a start of it that fits one trace. */
  get(id: string): Promise<Trace | undefined>;
  /** Its cost does not grow with the number of traces. */
  usage(filter: UsageFilter): Promise<Usage>;
  /** Changes when any process starts a change or ends a call, within 200 ms. Cheap enough to poll. */
  revision(): Promise<string>;
}

/** The result of a call that someone may ask for again: one with a `requestId`, or one that outlasted its reply. */
export interface Outcome {
  traceId: string;
  inputHash: string | null;
  /** The envelope as JSON, once there is one. */
  envelope: string | null;
  interrupted: boolean;
}

export interface RequestKey {
  key: string;
  inputHash: string;
}

export interface Outcomes {
  /** Records that a call has started, unless `request` is taken: the earlier call's outcome is then returned. */
  claim(traceId: string, request?: RequestKey): Promise<Outcome | undefined>;
  settle(traceId: string, envelope: string): Promise<void>;
  get(traceId: string): Promise<Outcome | undefined>;
  byRequest(key: string): Promise<Outcome | undefined>;
}

export const LARGEST_ARTIFACT = 64 * 1024 * 1024;

export interface Artifact {
  id: string;
  name: string;
  /** Counts from 1 for each name within a task. */
  version: number;
  /** `output` is the spill of a long result; `saved` was asked for. */
  kind: "saved" | "output";
  task: string | null;
  hash: string;
  bytes: number;
  createdAt: number;
}

export interface Artifacts {
  /** Content equal to the latest version's gives that version back. */
  save(artifact: Pick<Artifact, "name" | "kind" | "task">, content: Buffer): Promise<Artifact>;
  /** By id, or the latest version of a name. */
  find(idOrName: string, task: string | null): Promise<Artifact | undefined>;
  /** Newest first. */
  list(filter: {
    name?: string | undefined;
    kind?: Artifact["kind"] | undefined;
    task?: string | undefined;
    limit: number;
  }): Promise<Artifact[]>;
  remove(id: string): Promise<void>;
  /** A local file that holds the content. */
  fileOf(artifact: Artifact): Promise<string>;
}

/** A question to a person, and their answer. Its texts are masked. */
export interface Approval {
  id: string;
  /** A hash of all that the answer is bound to. */
  fingerprint: string;
  tool: string;
  effect: string;
  task: string | null;
  root: string;
  caller: string;
  reason: string;
  preview: string;
  /** What a standing grant would hold. Null where it can be approved only once. */
  standing: { keys: string[]; covers: string[] } | null;
  status: "pending" | "approved" | "denied" | "used";
  decidedBy: string | null;
  /** Why it was denied. */
  note: string | null;
  /** The host that asked, where that is another clone. */
  elsewhere: string | null;
  /** A standing grant that was given from another clone, and that the one that asked has still to take. */
  scope: "task" | "always" | null;
  createdAt: number;
  expiresAt: number;
}

export interface Approvals {
  /** The request with that fingerprint that is neither used nor expired, or else this one, newly pending. */
  open(
    request: Omit<Approval, "status" | "decidedBy" | "note" | "elsewhere" | "scope">,
  ): Promise<{ approval: Approval; created: boolean }>;
  /** True for one caller only, and only while it is approved. */
  use(id: string): Promise<boolean>;
  /** False if it has been used or has expired. */
  decide(
    id: string,
    decision: Pick<Approval, "status" | "decidedBy" | "note" | "scope" | "expiresAt">,
  ): Promise<boolean>;
  get(id: string): Promise<Approval | undefined>;
  /** Oldest first. A request expires when its task is finished. */
  pending(): Promise<Approval[]>;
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
  readonly tasks: Tasks;
  readonly notes: Notes;
  readonly stamps: Stamps;
  readonly tokens: Tokens;
  readonly consoles: Consoles;
  /** Whether other machines may use it too. */
  readonly isShared: boolean;
  /** Runs `action` while no other user of the store, on any machine, holds `name`. */
  hold<T>(name: string, action: () => Promise<T>, signal?: AbortSignal): Promise<T>;
  /** Opens and migrates the database if that is still to do. Every other method does so too, and waits for another try after a failure. */
  ready(): Promise<void>;
  /** Drops what is past `retention`. Unless `force` is set, it does nothing if any process did so in the last hour. */
  prune(retention: Retention, options?: { force?: boolean; now?: number }): Promise<boolean>;
  close(): Promise<void>;
}
