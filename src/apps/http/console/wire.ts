/** The JSON that the console's server sends to its page. The page imports this file, but no other server code. */

import type { Checkpoint } from "../../../checkpoints/listing.js";
import type { Choice, Scope } from "../../../portal/approvals/wording.js";
import type { Approval, Delivery } from "../../../store/approval-records.js";
import type { Message, Question } from "../../../store/conversation.js";
import type { OAuthClient } from "../../../store/oauth.js";
import type { Artifact, Trace, TraceDetail, Usage } from "../../../store/records.js";
import type { Note } from "../../../store/work.js";
import type { DiffFile, Range } from "../../../tasks/review/diff.js";
import type { Since } from "../../../tasks/review/ranges.js";
import type { RunEntry } from "../../../tasks/runs/log.js";
import type { RunRecord } from "../../../tasks/runs/record.js";
import type { Need } from "../../../tasks/status/needs.js";
import type { TaskStatus } from "../../../tasks/status/task-status.js";

export type {
  Artifact,
  Choice,
  Delivery,
  DiffFile,
  Message,
  Need,
  Note,
  Question,
  Range,
  Scope,
  Since,
  Trace,
  TraceDetail,
  Usage,
};

export interface Fault {
  message: string;
  next: string;
}

/** The choice of every repository, in place of one's id. */
export const ALL = "all";

export interface RepositoryName {
  id: string;
  name: string;
  path: string;
}

export interface Session {
  repository: string;
  /** The id of the repository to show at first, or `ALL`. */
  usual: string;
  /** The token's name; null for the key of `toolcrib console`. */
  name: string | null;
}

/** The id of the repository that something is in. */
type InRepository = { repository: string };

export type PendingApproval = Pick<Approval, "id" | "title" | "tool" | "effect" | "task" | "createdAt"> & InRepository;

/**
 * The state that every view of the console needs, pushed whenever it changes. `revision` changes when traces do.
 */
export interface Live {
  revision: string;
  repositories: RepositoryName[];
  waiting: PendingApproval[];
  questions: (Pick<Question, "id" | "task" | "text"> & InRepository)[];
  /** The open tasks. */
  tasks: ({ id: string; title: string } & InRepository)[];
}

export type LiveState = Live | { fault: Fault };

export interface ApprovalDetail
  extends Omit<Approval, "fingerprint" | "subject" | "standing" | "details" | "status" | "result" | "scope"> {
  state: Approval["status"] | "expired" | "interrupted";
  /** How the call ended, if the yes started it. */
  result: { isOk: boolean; message?: string; output?: string } | null;
  choices: Choice[];
  /** For a merge or a push. `hasMovedOn` is set if the task now has other files than these. */
  review: (Delivery & { task: string; messages: Message[]; since: Since | null; hasMovedOn: boolean }) | null;
}

export interface GrantSummary extends InRepository {
  id: string;
  task: string | null;
  allows: string[];
  grantedAt: number;
}

/** What a person's call returned, or the request that it waits for. */
export type Acted<Data> = { data: Data } | { approvalId: string };

export interface TaskSummary extends Omit<TaskStatus, "createdAt">, InRepository {
  id: string;
  elsewhere: string | null;
  pullRequest: number | null;
  createdAt: number;
  /** The task's changed files that other open tasks have also changed. */
  overlaps: { file: string; tasks: string[] }[];
  /** Git has not answered yet, so its changes are not known. */
  isLoading: boolean;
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
  /** What agents that work in no task wait for. */
  needs: (Need & InRepository)[];
  finished: ({ id: string; title: string; isMerged: boolean } & InRepository)[];
  /** Git is still being asked about some tasks. */
  isLoading: boolean;
  problems: string[];
  /** The notes of the streams and of the repository. A task's own notes are in `TaskDetail`. */
  notes: Note[];
}

export interface TaskDetail {
  title: string;
  target: string;
  isOpen: boolean;
  hasRun: boolean;
  messages: Message[];
  notes: Note[];
  evidence: { kind: string; passed: boolean; summary: string; artifactId: string; createdAt: number }[];
  /** What it changes now. Null once it is finished. */
  unmerged: (Range & { commit: string }) | { unavailable: string } | null;
  since: Since | null;
  merges: (Range & { at: number; approvedBy: string | null })[];
}

export interface RunDetail extends Pick<RunRecord, "host" | "state"> {
  summary: string;
  usage: string;
  /** The newest entries, oldest first. */
  entries: RunEntry[];
  hasMore: boolean;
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

/** An OAuth client's request for a token, as the consent page shows it. */
export interface Consent {
  id: string;
  name: string;
  kind: OAuthClient["kind"];
  redirectUri: string;
  host: string;
  /** Whether the redirect goes to the approver's own computer. */
  isLocal: boolean;
}
