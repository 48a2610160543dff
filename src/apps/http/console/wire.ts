/** The JSON that the console's server sends to its page. The page imports these types, but no server code. */
import type { Checkpoint } from "../../../checkpoints/listing.js";
import type { Approval, Artifact, Trace, TraceDetail, Usage } from "../../../store/records.js";
import type { Note } from "../../../store/work.js";

export type { Artifact, Note, Trace, TraceDetail, Usage };

export interface Fault {
  message: string;
  next: string;
}

export interface Session {
  repository: string;
  /** The token's name; null for the key of `toolcrib console`. */
  name: string | null;
}

export type PendingApproval = Pick<Approval, "id" | "tool" | "effect" | "task" | "reason" | "createdAt">;

/**
 * The state that every view of the console needs, pushed whenever it changes. `revision` changes when traces do,
 * `waiting` lists the pending approvals, and `titles` maps the ids of open tasks to their titles.
 */
export type LiveState =
  { revision: string; waiting: PendingApproval[]; titles: Record<string, string> } | { fault: Fault };

export type Scope = "once" | "task" | "always";

export interface ApprovalDetail extends Omit<Approval, "fingerprint" | "standing" | "status" | "scope"> {
  state: Approval["status"] | "expired";
  scopes: Scope[];
  /** What the grant would allow if the person approved for the task or for always. */
  covers: string[];
}

export interface TaskSummary {
  id: string;
  title: string;
  stream: string | null;
  branch: string;
  target: string;
  path: string;
  elsewhere: string | null;
  pullRequest: number | null;
  createdAt: number;
  state: string;
  changedFiles: number;
  uncommittedFiles: number;
  verification: { passed: boolean; current: boolean; quick?: boolean } | null;
  verifying: boolean;
  ports: number[];
  processes: { name: string; command: string; addresses?: string[] }[];
  /** The task's changed files that other open tasks have also changed. */
  overlaps: { file: string; tasks: string[] }[];
}

export interface Stream {
  name: string;
  base: string;
  ahead: number;
  behind: number;
  merges: { id: string; title: string; mergedAt: number | null }[];
}

export interface Work {
  streams: Stream[];
  tasks: TaskSummary[];
  /** The notes of the streams and of the repository. A task's own notes are in `TaskDetail`. */
  notes: Note[];
}

export interface TaskDetail {
  title: string;
  isOpen: boolean;
  notes: Note[];
  evidence: { kind: string; passed: boolean; summary: string; artifactId: string; createdAt: number }[];
  diff: { text: string } | { unavailable: string };
}

export interface Timeline {
  checkpoints: Checkpoint[];
  hasMore: boolean;
}

/** What a restore did, or the request that it waits for. */
export type Restored = { files: number; warnings: string[] } | { approvalId: string };

export interface TracePage {
  traces: Trace[];
  /** The cursor to pass as `before` to get the next page. Null on the last page. */
  older: string | null;
}

export interface Chart extends Usage {
  /** `from` and `to` are the start times of the first and last periods. `stepMs` is the length of a period. */
  from: number;
  to: number;
  stepMs: number;
}

export interface ArtifactList {
  /** The latest version of each artifact. */
  artifacts: Artifact[];
  hasMore: boolean;
}

export type Rendition =
  | { form: "page" | "image"; address: string }
  | { form: "text"; text: string; isCut: boolean }
  | { form: "binary"; what: string };

export interface ArtifactDetail {
  artifact: Artifact;
  fileName: string;
  rendition: Rendition;
}

export interface ToolSummary {
  name: string;
  description: string;
  effect: string;
  core: boolean;
  /**
   * Why the console's own process could not run the tool, and how to enable it. Unless `isForAll` is set, an agent with
   * other variables or another PATH may still be able to.
   */
  lack: (Fault & { isForAll: boolean }) | null;
}

export interface ToolList {
  tools: ToolSummary[];
  /** The number of matching tools. `tools` may hold only the first of them. */
  total: number;
  categories: string[];
  problems: string[];
}

export interface ToolDetail extends ToolSummary {
  category: string;
  source: string;
  signature: string;
  timeout: number;
  notes: string | null;
  example: object | null;
  inputSchema: object;
  /** The newest call of the tool. `refusal` says why the tool was unavailable to that caller, if it was. */
  lastCall: (Pick<Trace, "id" | "caller" | "startedAt"> & { refusal: string | null }) | null;
}

export interface Steering {
  text: string;
  bytes: number;
  limit: number;
}
