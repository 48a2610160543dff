import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Trace } from "../records.js";

export const unsentFolder = (stateFolder: string): string => join(stateFolder, "unsent-traces");

/** Leaves a trace for the next process that reads or writes traces. A hook does that, since it has no time to open the store. */
export function spoolTrace(stateFolder: string, trace: Trace): void {
  const file = join(unsentFolder(stateFolder), `${trace.id}-${trace.status}`);
  mkdirSync(unsentFolder(stateFolder), { recursive: true, mode: 0o700 });
  writeFileSync(file, JSON.stringify([{ trace, isStored: false }]));
  renameSync(file, `${file}.json`);
}
