import type { Database, MachineColumns } from "./tables.js";

/** The processes that use one store. */
export interface Peers {
  /** An id for which `isPresent` holds, in each of them, until this process closes or dies. */
  presence(): string | Promise<string>;
  isPresent(id: string): boolean | Promise<boolean>;
  hold<T>(name: string, action: () => Promise<T>, signal?: AbortSignal): Promise<T>;
}

/** What artifacts hold, by SHA-256. */
export interface Contents {
  put(hash: string, content: Buffer): Promise<void>;
  drop(hash: string): Promise<void>;
  /** A local file with it, or undefined if it is gone. */
  fileOf(hash: string): Promise<string | undefined>;
}

/** One clone of the repository. `name` is its host's. */
export interface Machine {
  id: string;
  name: string;
}

/** All that differs between the kinds of database. In both, transactions run one at a time. */
export interface Backend {
  db: Database;
  peers: Peers;
  contents: Contents;
  /** Absent where the store is one clone's own. */
  machine?: Machine;
  /** Whether its file has been moved aside or deleted, so that nobody would see what is written to it. */
  isReplaced?(): boolean;
  close(): Promise<void>;
}

/** Gives the backend, opened and migrated. */
export type OpenBackend = () => Promise<Backend>;

export const machineColumns = (machine: Machine | undefined): MachineColumns => ({
  machine: machine?.id ?? null,
  machineName: machine?.name ?? null,
});

/** A row as this machine sees it: `elsewhere` names its host, unless it is this clone's. */
export const withElsewhere = <Row extends MachineColumns>(
  here: Machine | undefined,
  { machine, machineName, ...row }: Row,
) => ({
  ...row,
  elsewhere: machine === (here?.id ?? null) ? null : machineName,
});
