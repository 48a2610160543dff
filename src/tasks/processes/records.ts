import { join } from "node:path";
import { writeAtomically } from "../../base/files/atomic.js";
import { isObject, tryParseJson } from "../../base/formats/json.js";
import { readSmallText } from "../../base/formats/small-text.js";
import type { SandboxSpec } from "../../policy/sandbox/spec.js";

const RECORD = "process.json";

/** The supervisor stops its process when this file appears, so no other process needs to know a process id. */
export const stopFile = (folder: string): string => join(folder, "stop");

/** What a supervisor is given, on stdin. */
export interface Job {
  folder: string;
  stateFolder: string;
  name: string;
  /** The command for display, with secrets masked. */
  command: string;
  run: string;
  argv: string[];
  /** The checkout's root. If that folder is deleted, the supervisor stops the process. */
  root: string;
  cwd: string;
  env: NodeJS.ProcessEnv;
  sandbox?: SandboxSpec | undefined;
  secrets: string[];
}

/** The state of a process, which its supervisor writes beside the log. */
export interface ProcessRecord extends Pick<Job, "name" | "command" | "run"> {
  /** The supervisor's presence id: it names a lock that the kernel releases when the supervisor dies. */
  supervisor: string;
  startedAt: number;
  exitCode?: number;
  stopped?: boolean;
}

export const writeRecord = (folder: string, record: ProcessRecord): void =>
  writeAtomically(join(folder, RECORD), JSON.stringify(record));

export function readRecord(folder: string): ProcessRecord | undefined {
  const record = tryParseJson(readSmallText(folder, RECORD, []) ?? "");
  // The cast is safe: only `writeRecord` writes the file, and it does so atomically.
  return isObject(record) ? (record as unknown as ProcessRecord) : undefined;
}
