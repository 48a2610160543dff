import { existsSync } from "node:fs";
import { messageOf, ToolError } from "../base/errors.js";
import { extend } from "../base/extend.js";
import { checkoutAt } from "../base/git/repository.js";
import { unusable } from "../store/sqlite/sqlite-file.js";
import type { CheckpointServices, FileChange, History, Location } from "./history.js";
import { checkoutRow, openHistory, uncancellable } from "./history.js";
import { checkpointId } from "./journal.js";
import { undoInterruptedChange } from "./restoring/interrupted.js";
import { currentHead } from "./scanning/head.js";
import { scanCheckout, scanPaths } from "./scanning/scan.js";
import { checkpointFolder } from "./storage/ending.js";
import { forgetFiles, pruneIfDue } from "./storage/retention.js";

/** A running call reports this often, so that if it is killed, its changes can be told from a person's later ones. */
const HEARTBEAT_MS = 250;
const RUNNING_MS = 2 * HEARTBEAT_MS;
/** A host's call cannot report, so it counts as running for this long unless it is ended. */
const HOST_CALL_MS = 30 * 60_000;

/** The call that a checkpoint is made for. */
export interface CheckpointedCall {
  tool: string;
  traceId: string;
}

export interface CheckpointOptions {
  /** The call leaves a process running, whose changes no scan can tell from a person's. It is listed even if empty. */
  isBackground?: boolean;
  /** Paths to keep even if they are in a folder that is otherwise left out, such as `node_modules`. */
  named?: string[];
}

/** Returns a function that throws an error again, worded so that it says why the change was refused. */
const refuse =
  (signal: AbortSignal, stateFolder: string) =>
  (error: unknown): never => {
    if (signal.aborted) throw error;
    const { code, message, next } = unusable("The database of checkpoints", error);
    const isDamaged = /malformed|not a database|no such table/.test(message);
    throw new ToolError(code, `Nothing was changed, because no checkpoint could be made. ${message}`, {
      next: isDamaged ? `Ask the user to move ${checkpointFolder(stateFolder)} aside, as it is damaged.` : next,
    });
  };

/**
 * Opens a checkout's history, and runs `action` under the lock that file tools hold while they write. So `action` never
 * sees half of their work, not even that of one that was killed.
 */
export async function withFiles<T>(
  services: CheckpointServices,
  location: Location,
  action: (history: History) => Promise<T>,
): Promise<T> {
  const { locks, signal } = services;
  const { root, stateFolder } = location.checkout;
  const history = await openHistory(services, location).catch(refuse(signal, stateFolder));
  const run = async () => {
    await undoInterruptedChange(history);
    return action(history);
  };
  return locks.hold(`files ${root}`, run, signal);
}

/** Scans the whole checkout for a change that depends on what the scan finds, and refuses the change if it fails. */
export const scanOrRefuse = (history: History): Promise<FileChange[]> =>
  scanCheckout(history).catch(refuse(history.signal, history.checkout.stateFolder));

async function addStep(
  history: History,
  call: CheckpointedCall,
  paths: string[] | null,
  isBackground = false,
  runningMs = RUNNING_MS,
) {
  const { db, id } = history;

  const head = await currentHead(history);
  const position = "(select coalesce(max(position), 0) from changes)";
  const sql = `insert into steps values (null, ?, ?, ?, ?, ${position}, ?, ?, ?, ?, ?)`;
  const { id: step } = await db.transaction(() => {
    const now = Date.now();
    const flags = [Number(isBackground), Number(isBackground)];
    return db.run(
      sql,
      id,
      call.traceId,
      call.tool,
      now,
      head,
      paths && JSON.stringify(paths),
      now + runningMs,
      ...flags,
    );
  });
  return step;
}

/** Records what a step has changed. The call has had its effect by now, so a fault here only adds a warning. */
async function endStep(history: History, step: number, scan: () => Promise<FileChange[]>): Promise<void> {
  const { db, settings, warn } = history;
  try {
    if ((await scan()).length === 0)
      await db.transaction(() => {
        // A call that overlapped this one may have been given its changes, and then its checkpoint is still needed.
        const later =
          "select 1 from changes where changes.position > steps.position and changes.checkout = steps.checkout";
        db.run(`delete from steps where id = ? and isListed = 0 and not exists (${later})`, step);
        db.run("update steps set runningUntil = null where id = ?", step);
      });
    await pruneIfDue(db, settings.checkpoints, Date.now());
  } catch (error) {
    warn(`The checkpoint was made, but what this call changed is not recorded yet: ${messageOf(error)}`);
  }
}

/**
 * Keeps the whole checkout, runs `action`, and records what it changed. If the checkpoint cannot be made, `action` does
 * not run.
 */
export async function withCheckpoint<T>(
  services: CheckpointServices,
  location: Location,
  call: CheckpointedCall,
  { named = [], isBackground }: CheckpointOptions,
  action: () => Promise<T>,
): Promise<T> {
  const { root, stateFolder } = location.checkout;
  const begin = async (history: History) => {
    if (existsSync(root)) await scanCheckout(history);
    if (existsSync(root) && named.length > 0) await scanPaths(history, named, {});
    return { history: uncancellable(history), step: await addStep(history, call, null, isBackground) };
  };
  const { history, step } = await withFiles(services, location, (history) =>
    begin(history).catch(refuse(services.signal, stateFolder)),
  );
  const { db, locks } = history;
  const beat = () => db.run("update steps set runningUntil = ? where id = ?", Date.now() + RUNNING_MS, step);
  const heartbeat = setInterval(() => db.transaction(beat).catch(() => {}), HEARTBEAT_MS);
  const scan = async () => {
    clearInterval(heartbeat);
    // The call may have created the checkout anew.
    const checkout = checkoutAt(root, stateFolder);
    return existsSync(root) ? scanCheckout(extend(history, { checkout }), step) : [];
  };
  try {
    return await action();
  } finally {
    await endStep(history, step, () => locks.hold(`files ${root}`, scan)).finally(() => clearInterval(heartbeat));
  }
}

/**
 * Like `withCheckpoint`, for a change whose `paths` are known beforehand, so that no other file needs to be looked at.
 * Call it inside `withFiles`. `action` gets the checkpoint's id.
 */
export async function withCheckpointOfPaths<T>(
  history: History,
  call: CheckpointedCall,
  paths: string[],
  action: (id: string) => T | Promise<T>,
): Promise<T> {
  const recent = new Map<string, Buffer>();
  const begin = async () => {
    // A task's checkpoint restores all of its files, so they must all have been seen once.
    if (history.task && checkoutRow(history).rules === null) await scanCheckout(history);
    await scanPaths(history, paths, { rereads: () => true, recent });
    return addStep(history, call, paths);
  };
  const step = await begin().catch(refuse(history.signal, history.checkout.stateFolder));
  try {
    return await action(checkpointId(step));
  } finally {
    await endStep(history, step, () => scanPaths(uncancellable(history), paths, { step, recent }));
  }
}

/**
 * Makes the checkpoint for a call that a host runs itself, and returns its step, which `endStepAt` must end. With `paths`, only
 * those are looked at.
 */
export function beginStep(
  services: CheckpointServices,
  location: Location,
  call: CheckpointedCall,
  { paths, named = [], isBackground }: CheckpointOptions & { paths?: string[] },
): Promise<number> {
  const begin = async (history: History) => {
    if (!paths || (history.task && checkoutRow(history).rules === null)) await scanCheckout(history);
    if (paths || named.length > 0) await scanPaths(history, paths ?? named, { rereads: () => paths !== undefined });
    return addStep(history, call, paths ?? null, isBackground, HOST_CALL_MS);
  };
  return withFiles(services, location, (history) =>
    begin(history).catch(refuse(services.signal, location.checkout.stateFolder)),
  );
}

/** Drops the list of a finished task's files. Its checkpoints stay. */
export async function forgetCheckout(services: CheckpointServices, task: string): Promise<void> {
  const db = await services.checkpointDatabase();
  const found = db.get<{ id: number }>("select id from checkouts where owner = ?", task);
  if (found) await db.transaction(() => forgetFiles(db, found.id));
}
