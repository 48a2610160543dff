import { spawn } from "node:child_process";
import { packagePath } from "../../base/package.js";
import { userStateFolder } from "../../base/state-folders.js";
import { Locks } from "../../store/locks.js";
import type { Encoder } from "./encoder.js";
import { type InstalledModel, installedModel } from "./installed.js";
import { VectorCache, withVectorCache } from "./vector-cache.js";

/** Long enough for a process that only tests the lock, or an indexer that has just finished, to release it. */
const LOCK_WAIT_MS = 2000;

/** The worker processes need only to find the state folder, so they are given none of the user's secrets. */
export function workerEnvironment(): NodeJS.ProcessEnv {
  const { HOME, USERPROFILE, XDG_STATE_HOME, LOCALAPPDATA } = process.env;
  return { HOME, USERPROFILE, XDG_STATE_HOME, LOCALAPPDATA };
}

/** Runs `action` as the only indexer of this model. Returns false if another process still is that after `waitMs`. */
async function asOnlyIndexer(model: InstalledModel, waitMs: number, action: () => unknown): Promise<boolean> {
  const locks = new Locks(userStateFolder());
  const timeout = AbortSignal.timeout(waitMs);
  let isHeld = false;
  try {
    const run = () => {
      isHeld = true;
      return action();
    };
    await locks.hold(`indexer ${model.cache}`, run, timeout);
  } catch (error) {
    if (isHeld || !timeout.aborted) throw error;
  } finally {
    locks.close();
  }
  return isHeld;
}

/**
 * Starts the indexer, unless it is running. It is a process of its own that ends when the queue is empty, so the work
 * goes on after a short command has ended or a portal was killed, and keeps neither of them alive.
 */
export async function startIndexer(model: InstalledModel): Promise<void> {
  if (!(await asOnlyIndexer(model, 0, () => {}))) return;
  spawn(process.execPath, [packagePath("dist", "library", "search-indexer.js")], {
    cwd: "/",
    env: workerEnvironment(),
    detached: true,
    windowsHide: true,
    stdio: "ignore",
  })
    // If it cannot start, the texts stay in the queue, and a later search tries again.
    .on("error", () => {})
    .unref();
}

/** Has the vectors of `texts` made in the background. Returns how many texts are waiting, whoever queued them. */
export async function indexInBackground(model: InstalledModel, texts: string[]): Promise<number> {
  const waiting = withVectorCache(model, (cache) => {
    cache.enqueue(texts);
    return cache.countQueued();
  });
  if (waiting > 0) await startIndexer(model);
  return waiting;
}

/** The indexer's work. Each vector is stored as soon as it is made, so being killed loses only one. */
export async function runIndexer(loadEncoder: (model: InstalledModel) => Promise<Encoder>): Promise<void> {
  const model = installedModel();
  if (!model) return;
  const cache = new VectorCache(model);
  const next = () => (installedModel()?.cache === model.cache ? cache.nextQueued() : undefined);
  let encode: Encoder | undefined;
  async function emptyQueue(of: InstalledModel): Promise<void> {
    encode ??= await loadEncoder(of);
    for (let text = next(); text !== undefined; text = next()) cache.put(text, await encode(text));
  }
  // Look again after releasing the lock: a text that was queued just before that has started no other indexer.
  while (next() !== undefined) if (!(await asOnlyIndexer(model, LOCK_WAIT_MS, () => emptyQueue(model)))) break;
  cache.close();
}
