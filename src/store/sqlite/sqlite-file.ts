import { createRequire } from "node:module";
import type * as sqlite from "@photostructure/sqlite";
import { FREE_SPACE, messageOf, ToolError } from "../../base/errors.js";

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

/** By SQLite's message. Only a damaged store may be moved aside: that advice would cost a sound one its tasks. */
const NEXT_STEPS: [RegExp, string][] = [
  [/disk is full|ENOSPC|EDQUOT/, FREE_SPACE],
  [
    /malformed|not a database|no such table|unsupported file format/,
    "Ask the user to restore it, as it is damaged. With no backup, moving it aside starts a new one, and task.adopt takes each worktree back.",
  ],
  [BUSY, "Another process holds it. Repeat the call, then tell the user."],
];

/** The error for a SQLite file that fails. `what` names it. */
export function unusable(what: string, error: unknown): ToolError {
  if (error instanceof ToolError) return error;
  const reason = messageOf(error);
  const next =
    NEXT_STEPS.find(([pattern]) => pattern.test(reason))?.[1] ??
    "Ask the user to check that its folder can be written and its disk has space, then repeat the call.";
  return new ToolError("UNAVAILABLE", `${what} cannot be used: ${reason}.`, { next });
}
