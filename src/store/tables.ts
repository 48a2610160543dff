import type { Kysely } from "kysely";
import type { Token } from "./access.js";
import type { Approval } from "./approval-records.js";
import type { MergeAttempt, Message, Question } from "./conversation.js";
import type { OAuthClient, OAuthSecret } from "./oauth.js";
import type { Artifact, Trace } from "./records.js";
import type { Note, Stamp, Task } from "./work.js";

/** The clone that a row belongs to. Both columns are null in a store that is not shared. */
export interface MachineColumns {
  machine: string | null;
  machineName: string | null;
}

export interface Tables {
  /** `owner` is the presence id of the process that runs the call, which tells whether that process is still alive. */
  traces: Trace & { owner: string | null };
  /**
   * Counts of ended calls by period, tool and duration bucket (`band`). `period` is a start time and `span` its length.
   */
  tallies: { span: number; period: number; tool: string; band: number; calls: number; errors: number; totalMs: number };
  outcomes: {
    traceId: string;
    requestKey: string | null;
    inputHash: string | null;
    owner: string;
    envelope: string | null;
    createdAt: number;
  };
  artifacts: Omit<Artifact, "task"> & { task: string };
  approvals: Omit<Approval, "standing" | "details" | "result" | "elsewhere"> &
    MachineColumns & { standing: string | null; details: string; result: string | null };
  messages: Message;
  questions: Omit<Question, "options"> & { options: string };
  merges: MergeAttempt;
  /** `owner` is the presence id of the process that waits. `request` and `progress` are JSON. */
  mergeQueue: {
    id: string;
    target: string;
    task: string | null;
    kind: string;
    owner: string;
    request: string;
    progress: string;
    createdAt: number;
  };
  tasks: Omit<Task, "elsewhere"> & MachineColumns & { finishedAt?: number | null };
  tokens: Token;
  /** `redirectUris` is JSON. */
  oauthClients: Omit<OAuthClient, "redirectUris"> & { redirectUris: string };
  oauthSecrets: OAuthSecret & { spentAt?: number | null };
  /** `id` is the presence id of the console's process. `machine` is null if every machine can reach the console. */
  consoles: { id: string; url: string; machine: string | null; createdAt: number };
  /** PostgreSQL only: the content of artifacts, split into parts. */
  contents: { hash: string; part: number; bytes: Buffer };
  notes: Note;
  stamps: Stamp;
  /** When each recurring job, such as pruning, last ran. */
  chores: { name: string; ranAt: number };
}

export type Database = Kysely<Tables>;
