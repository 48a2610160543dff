import { join } from "node:path";
import { writeAtomically } from "../../base/files/atomic.js";
import { isObject, tryParseJson } from "../../base/formats/json.js";
import { readTypedFile } from "../../base/formats/typed-file.js";

const RECORD = "process.json";

/** Its supervisor ends the process when this file appears, so nobody else ever needs a process id. */
export const stopFile = (folder: string): string => join(folder, "stop");

/** What a supervisor is given, on stdin. */
export interface Job {
  folder: string;
  stateFolder: string;
  name: string;
  /** As it is shown, with secrets masked. */
  command: string;
  run: string;
  argv: string[];
  /** The checkout. If that is deleted, the process is ended. */
  root: string;
  cwd: string;
  env: NodeJS.ProcessEnv;
  sandbox?: { prefix: string[]; ports: number[] } | undefined;
  secrets: string[];
}

/** What a supervisor keeps beside the log. */
export interface ProcessRecord extends Pick<Job, "name" | "command" | "run"> {
  /** Its presence, which the kernel ends with it. */
  supervisor: string;
  startedAt: number;
  exitCode?: number;
  stopped?: boolean;
}

export const writeRecord = (folder: string, record: ProcessRecord): void =>
  writeAtomically(join(folder, RECORD), JSON.stringify(record));

export function readRecord(folder: string): ProcessRecord | undefined {
  const record = tryParseJson(readTypedFile(folder, RECORD, []) ?? "");
  // Only `writeRecord` writes it, and whole.
  return isObject(record) ? (record as unknown as ProcessRecord) : undefined;
}
