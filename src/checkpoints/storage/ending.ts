import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { namesIn } from "../../base/files/paths.js";

export const checkpointFolder = (stateFolder: string): string => join(stateFolder, "checkpoints");
const endingsFolder = (stateFolder: string) => join(checkpointFolder(stateFolder), "endings");

/**
 * Notes when steps that another process began have ended. A host waits for this, so it opens no database and scans nothing: the
 * next scan gives the steps the changes up to that time.
 *
 * A call that waits for a person's yes is ended at once, since it may never run. If it then has run, it is ended again with
 * `hasRun`, and gets the changes in between too.
 */
export function endStepAt(stateFolder: string, steps: number[], time: number, { hasRun = false } = {}): void {
  if (steps.length > 0) mkdirSync(endingsFolder(stateFolder), { recursive: true, mode: 0o700 });
  // A file's time has a fraction of a millisecond.
  for (const step of steps)
    writeFileSync(join(endingsFolder(stateFolder), `${Number(step)}-${Math.ceil(time) + 1}-${Number(hasRun)}`), "");
}

/** Hands each noted ending to `record`, and then forgets it. */
export async function takeEndings(
  stateFolder: string,
  record: (step: number, time: number, hasRun: boolean) => Promise<unknown>,
): Promise<void> {
  for (const name of namesIn(endingsFolder(stateFolder)).sort()) {
    const [step, time, hasRun] = name.split("-").map(Number);
    if (step && time) await record(step, time, hasRun === 1);
    rmSync(join(endingsFolder(stateFolder), name), { force: true });
  }
}
