import { join } from "node:path";
import { openSqliteFile } from "../../store/sqlite/sqlite-file.js";

const BUSY_TIMEOUT_MS = 5000;

export const checkpointFolder = (stateFolder: string): string => join(stateFolder, "checkpoints");
export const checkpointFile = (stateFolder: string): string => join(checkpointFolder(stateFolder), "checkpoints.db");

/**
 * Notes when steps that another process began have ended. It scans nothing, so that a host waits for very little: the next scan
 * gives them the changes up to that time.
 */
export function endStepAt(stateFolder: string, steps: number[], time: number): void {
  if (steps.length === 0) return;
  const file = openSqliteFile(checkpointFile(stateFolder));
  try {
    // A file's time has a fraction of a millisecond.
    const update = `update steps set runningUntil = ${Math.ceil(time) + 1} where id in (${steps.map(Number).join()}) and runningUntil is not null`;
    file.exec(`pragma busy_timeout = ${BUSY_TIMEOUT_MS}; pragma synchronous = normal; ${update}`);
  } finally {
    file.close();
  }
}
