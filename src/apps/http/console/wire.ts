/** What the console's server sends to its page. The page imports these types, and no code of the server's. */
import type { Approval, Artifact, Trace, Usage } from "../../../store/records.js";
import type { Note } from "../../../store/work.js";

export type { Artifact, Note, Trace, Usage };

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

/** All that every view needs to know at once. It is sent whenever it changes. */
export type LiveState =
  { revision: string; waiting: PendingApproval[]; titles: Record<string, string> } | { fault: Fault };

export type Scope = "once" | "task" | "always";

export interface ApprovalDetail extends Omit<Approval, "fingerprint" | "standing" | "status" | "scope"> {
  state: Approval["status"] | "expired";
  scopes: Scope[];
  /** What a standing grant would cover. */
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
  /** The files that other open tasks have changed too. */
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
  /** Those of the streams and of the repository. */
  notes: Note[];
}

export interface TaskDetail {
  title: string;
  isOpen: boolean;
  notes: Note[];
  evidence: { kind: string; passed: boolean; summary: string; artifactId: string; createdAt: number }[];
  diff: { text: string } | { unavailable: string };
}

export interface TracePage {
  traces: Trace[];
  /** The `before` of the next page, if there is one. */
  older: string | null;
}

export interface Chart extends Usage {
  /** The first and the last period, and the length of one. */
  from: number;
  to: number;
  stepMs: number;
}

export interface ArtifactList {
  /** The latest version of each. */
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
  /** Why it cannot be called, and what would turn it on. */
  lack: Fault | null;
}

export interface ToolList {
  tools: ToolSummary[];
  /** How many fit, where `tools` has only the first. */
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
}

export interface Steering {
  text: string;
  bytes: number;
  limit: number;
}
