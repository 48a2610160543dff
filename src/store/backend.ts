import type { Database, MachineColumns } from "./tables.js";

/** Coordinates the processes that use one store: tells which are alive, and provides locks between them. */
export interface Peers {
  /** Returns this process's id. In every process, `isPresent(id)` is true until this one closes the store or dies. */
  presence(): string | Promise<string>;
  isPresent(id: string): boolean | Promise<boolean>;
  /** Runs `action` while holding the lock `name`, which excludes all other users of the store. */
  hold<T>(name: string, action: () => Promise<T>, signal?: AbortSignal): Promise<T>;
}

/** Stores the content of artifacts, keyed by its SHA-256. */
export interface Contents {
  put(hash: string, content: Buffer): Promise<void>;
  drop(hash: string): Promise<void>;
  /** Returns the path of a local file with the content, or undefined if the content is gone. */
  fileOf(hash: string): Promise<string | undefined>;
}

/** One clone of the repository. `name` is the hostname of the computer that it is on. */
export interface Machine {
  id: string;
  name: string;
}

/** Everything that differs between SQLite and PostgreSQL. In both, transactions run one at a time. */
export interface Backend {
  db: Database;
  peers: Peers;
  contents: Contents;
  /** This clone's identity in a shared store. Absent if the store belongs to one clone only. */
  machine?: Machine;
  /**
   * Whether the database file was moved or deleted after it was opened, so that other processes would not see writes.
   */
  isReplaced?(): boolean;
  close(): Promise<void>;
}

/** Returns the backend, opening and migrating it on first use. */
export type OpenBackend = () => Promise<Backend>;

export const machineColumns = (machine: Machine | undefined): MachineColumns => ({
  machine: machine?.id ?? null,
  machineName: machine?.name ?? null,
});

/**
 * Replaces a row's machine columns with `elsewhere`: the hostname of the row's clone, or null if that is this clone.
 */
export const withElsewhere = <Row extends MachineColumns>(
  here: Machine | undefined,
  { machine, machineName, ...row }: Row,
) => ({
  ...row,
  elsewhere: machine === (here?.id ?? null) ? null : machineName,
});
