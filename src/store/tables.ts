import type { Kysely } from "kysely";
import type { Token } from "./access.js";
import type { Approval, Artifact, Trace } from "./records.js";
import type { Note, Stamp, Task } from "./work.js";

/** The clone that a row belongs to. Null in a store that is one clone's own. */
export interface MachineColumns {
  machine: string | null;
  machineName: string | null;
}

export interface Tables {
  /** `owner` is the presence of the process that runs the call. */
  traces: Trace & { owner: string | null };
  /** Ended calls, counted by period, tool and band of duration. `span` is the period's length. */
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
  approvals: Omit<Approval, "standing" | "elsewhere"> & MachineColumns & { standing: string | null };
  tasks: Omit<Task, "elsewhere"> & MachineColumns;
  tokens: Token;
  /** `id` is its process's presence. `machine` is null where every machine can reach it. */
  consoles: { id: string; url: string; machine: string | null; createdAt: number };
  /** PostgreSQL only: what artifacts hold, in parts. */
  contents: { hash: string; part: number; bytes: Buffer };
  notes: Note;
  stamps: Stamp;
  /** When each recurring chore last ran. */
  chores: { name: string; ranAt: number };
}

export type Database = Kysely<Tables>;
