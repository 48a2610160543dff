import { rmSync } from "node:fs";
import { join } from "node:path";
import { entryAt, namesIn } from "../../base/files/paths.js";
import { Trash } from "../../base/files/trash.js";
import type { Settings } from "../../base/settings/schema.js";
import { seenFilesFolder } from "../../base/state-folders.js";
import { MIB } from "../../base/text.js";
import { DAY_MS, PRUNE_INTERVAL_MS } from "../../store/retention.js";
import type { Services } from "../services/services.js";

/** Prunes the store and the trash in the background after a call: hourly, or at once if it stored a large output. */
export function createHousekeeping({ store, stateFolder, repository }: Services) {
  let due = 0;
  let work = Promise.resolve();

  async function prune({ days, traces, output_megabytes }: Settings["retention"], force: boolean): Promise<void> {
    if (!(await store.prune({ days, traces, outputBytes: output_megabytes * MIB }, { force }))) return;
    const oldest = Date.now() - days * DAY_MS;
    await new Trash(stateFolder, repository.root).dropOlderThan(oldest);
    const seen = seenFilesFolder(stateFolder);
    for (const path of namesIn(seen).map((name) => join(seen, name)))
      if ((entryAt(path)?.mtimeMs ?? 0) < oldest) rmSync(path, { force: true });
  }

  return {
    afterCall(settings: Settings, spilledBytes: number): void {
      const force = spilledBytes > MIB;
      if (Date.now() < due && !force) return;
      due = Date.now() + PRUNE_INTERVAL_MS;
      // Ignore failures: if the store is broken, the calls report that.
      work = work.then(() => prune(settings.retention, force)).catch(() => {});
    },
    finished: () => work,
  };
}
