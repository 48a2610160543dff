// What is known of a task's run. It is in files on the task's machine, and outlasts the task.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../../base/files/atomic.js";
import { entryAt } from "../../base/files/paths.js";
import { isObject, tryParseJson } from "../../base/formats/json.js";
import type { Usage } from "../../hosts/headless/headless.js";

export interface RunRecord {
  host: string;
  /** The person's own arguments for the host. */
  args: string[];
  /** What the model has yet to be told. It stays until the model has answered, so a host that fails to start loses nothing. */
  prompt: string;
  /** The host's id of its session. */
  session?: string | undefined;
  state: "queued" | "working" | "ended" | "failed" | "stopped";
  /** The model's last message. */
  summary?: string | undefined;
  /** Why it failed. */
  problem?: string | undefined;
  usage: Usage;
}

export const runFolder = (stateFolder: string, task: string): string => join(stateFolder, "runs", task);

/** The hook on a prompt writes the session's id here, which also proves that the host runs the hooks. */
export const HOOKED_FILE = "hooked";

export function readRun(stateFolder: string, task: string): RunRecord | undefined {
  const file = join(runFolder(stateFolder, task), "run.json");
  // The file has no limit of size, because a prompt can grow sixfold as JSON.
  const record = entryAt(file) && tryParseJson(readFileSync(file, "utf8"));
  // The cast is safe: only `writeRun` writes the file, and it does so atomically.
  return isObject(record) ? (record as unknown as RunRecord) : undefined;
}

export const writeRun = (stateFolder: string, task: string, record: RunRecord): void =>
  writeAtomically(join(runFolder(stateFolder, task), "run.json"), JSON.stringify(record));
