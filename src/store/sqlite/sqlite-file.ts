import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import type * as sqlite from "@photostructure/sqlite";
import { FREE_SPACE, messageOf, ToolError } from "../../base/errors.js";

export type SqliteFile = sqlite.DatabaseSyncInstance;

const DRIVER = "@photostructure/sqlite";

/** Opens a SQLite file. The native module loads here, on first use. */
export function openSqliteFile(path: string): SqliteFile {
  const require = createRequire(import.meta.filename);
  // Resolving the package's `exports` takes Node 6 ms, which a hook would add to every edit. So name its CommonJS build.
  const builds = require.resolve.paths(DRIVER)?.map((folder) => join(folder, DRIVER, "dist", "index.cjs"));
  const { DatabaseSync }: typeof sqlite = require(builds?.find(existsSync) ?? DRIVER);
  // SQLite would wait for a lock by blocking the event loop, so callers wait instead.
  return new DatabaseSync(path, { timeout: 0 });
}

/** Matches SQLite's "busy" errors. The message is used because the driver gives a result code for only some errors. */
const BUSY = /database is locked|locking protocol/;

/** Returns the result of `action`, or undefined if another connection holds a lock that `action` needs. */
export function unlessBusy<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (BUSY.test(messageOf(error))) return undefined;
    throw error;
  }
}

/**
 * Advice by SQLite's error message. Suggest moving the store aside only if it is damaged, because that loses its tasks.
 */
const NEXT_STEPS: [RegExp, string][] = [
  [/disk is full|ENOSPC|EDQUOT/, FREE_SPACE],
  [
    /malformed|not a database|no such table|unsupported file format/,
    "Ask the user to restore it, as it is damaged. With no backup, moving it aside starts a new one, and task.adopt takes each worktree back.",
  ],
  [BUSY, "Another process holds it. Repeat the call, then tell the user."],
];

/** Builds the error for a SQLite file that cannot be used. `what` names the file, as in "The store <path>". */
export function unusable(what: string, error: unknown): ToolError {
  if (error instanceof ToolError) return error;
  const reason = messageOf(error);
  const next =
    NEXT_STEPS.find(([pattern]) => pattern.test(reason))?.[1] ??
    "Ask the user to check that its folder can be written and its disk has space, then repeat the call.";
  return new ToolError("UNAVAILABLE", `${what} cannot be used: ${reason}.`, { next });
}
