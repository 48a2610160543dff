import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../../base/files/atomic.js";
import { namesIn } from "../../base/files/paths.js";
import { tryParseJson } from "../../base/formats/json.js";
import { newId } from "../../base/hash.js";
import type { Locks } from "../locks.js";
import type { Trace } from "../records.js";
import { unsentFolder } from "./spool.js";

const FILES_PER_WRITE = 200;

/** An ended call that waits to be written. With `isStored`, it already has a row, and only needs to be counted. */
export interface QueuedTrace {
  trace: Trace;
  isStored: boolean;
}

/** Keeps on disk the traces that the database could not take, and those of hooks, until any process of this repository can send them. */
export function unsentTraces(stateFolder: string, locks: Locks) {
  const folder = unsentFolder(stateFolder);
  const files = () => (existsSync(folder) ? namesIn(folder).filter((name) => name.endsWith(".json")) : []);
  return {
    keep(batch: QueuedTrace[]): void {
      writeAtomically(join(folder, `${newId("batch")}.json`), JSON.stringify(batch), { secret: true });
    },
    /** Passes each kept batch to `write`, and then deletes it. The lock keeps a batch from being counted twice. */
    async send(write: (batch: QueuedTrace[]) => Promise<void>): Promise<void> {
      if (files().length === 0) return;
      await locks.hold("unsent traces", async () => {
        for (let names = files(); names.length > 0; names = names.slice(FILES_PER_WRITE)) {
          const paths = names.slice(0, FILES_PER_WRITE).map((name) => join(folder, name));
          const batches = paths.map((path) => tryParseJson(readFileSync(path, "utf8"))).filter(Array.isArray);
          await write(batches.flat());
          for (const path of paths) rmSync(path);
        }
      });
    },
  };
}
