import { createRequire } from "node:module";
import type * as sqlite from "@photostructure/sqlite";
import { messageOf } from "../../base/errors.js";

export type SqliteFile = sqlite.DatabaseSyncInstance;

/** Opens a SQLite file. The native module loads here, on first use, and its CommonJS build loads fastest. */
export function openSqliteFile(path: string): SqliteFile {
  const { DatabaseSync }: typeof sqlite = createRequire(import.meta.filename)("@photostructure/sqlite");
  // SQLite would wait for a lock by blocking the event loop, so callers wait instead.
  return new DatabaseSync(path, { timeout: 0 });
}

/** Told by SQLite's message, because the driver gives a result code with only some of its errors. */
const BUSY = /database is locked|locking protocol/;

/** The value of `action`, or undefined where another connection holds the lock that it needs. */
export function unlessBusy<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (BUSY.test(messageOf(error))) return undefined;
    throw error;
  }
}
