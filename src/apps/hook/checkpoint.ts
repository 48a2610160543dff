import { existsSync } from "node:fs";
import { join } from "node:path";
import { relativePath } from "../../base/files/paths.js";
import type { Settings } from "../../base/settings/schema.js";
import { poll } from "../../base/waiting.js";
import { beginStep, type CheckpointedCall } from "../../checkpoints/checkpoint.js";
import type { CheckpointServices } from "../../checkpoints/history.js";
import { CheckpointDatabase } from "../../checkpoints/storage/database.js";
import { Locks } from "../../store/locks.js";
import { openSqliteFile, unlessBusy, unusable } from "../../store/sqlite/sqlite-file.js";
import { locationOf, type Place, type Places } from "./places.js";

const STORE_TIMEOUT_MS = 5000;

/** Throws if the store cannot be written. The change's trace would wait on disk, but no person could be asked or shown anything. */
async function requireStore(stateFolder: string): Promise<void> {
  const path = join(stateFolder, "store.db");
  if (!existsSync(path)) return;
  const deadline = Date.now() + STORE_TIMEOUT_MS;
  try {
    const file = openSqliteFile(path);
    const write = () => file.exec("begin immediate; rollback") ?? true;
    await poll(() => (Date.now() > deadline ? write() : unlessBusy(write)), undefined, 20).finally(() => file.close());
  } catch (error) {
    throw unusable(`The store ${path}`, error);
  }
}

export interface Change extends CheckpointedCall {
  /** The absolute paths that it changes. A command may change anything in their checkouts. */
  paths: string[];
  isCommand: boolean;
  isBackground: boolean;
  /** For a command, the paths that it names in the checkout at `root`. */
  named: { root: string; paths: string[] };
}

/** Makes a checkpoint of each checkout that a host's call changes, and returns the steps. Throws if one cannot be made. */
export async function checkpointBefore(
  change: Change,
  places: Places,
  { stateFolder, settings, signal }: { stateFolder: string; settings: Settings; signal: AbortSignal },
): Promise<number[]> {
  const byRoot = new Map<string, Place & { paths: string[] }>();
  for (const path of change.paths) {
    const place = places.of(path);
    if (!place) continue;
    const { root } = place.checkout;
    byRoot.set(root, { ...place, paths: [...(byRoot.get(root)?.paths ?? []), relativePath(root, locationOf(path))] });
  }
  if (byRoot.size === 0) return [];
  await requireStore(stateFolder);
  const locks = new Locks(stateFolder);
  let database: CheckpointDatabase | undefined;
  const checkpointDatabase = async () => (database ??= await CheckpointDatabase.open(stateFolder));
  const services: CheckpointServices = { settings, signal, locks, checkpointDatabase, warn: () => {} };
  const steps: number[] = [];
  try {
    for (const [root, { paths, ...location }] of byRoot) {
      const named = root === change.named.root ? change.named.paths : [];
      steps.push(
        await beginStep(
          services,
          location,
          change,
          change.isCommand ? { named, isBackground: change.isBackground } : { paths },
        ),
      );
    }
    return steps;
  } finally {
    database?.close();
    locks.close();
  }
}
