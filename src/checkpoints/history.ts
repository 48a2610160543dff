import { extend } from "../base/extend.js";
import type { Checkout } from "../base/files/paths.js";
import type { Settings } from "../base/settings/schema.js";
import type { Locks } from "../store/locks.js";
import type { CheckpointDatabase } from "./storage/database.js";
import { takeEndings } from "./storage/ending.js";

/** What the code for checkpoints needs from the current call and its portal. */
export interface CheckpointServices {
  settings: Settings;
  signal: AbortSignal;
  locks: Pick<Locks, "hold">;
  checkpointDatabase(): Promise<CheckpointDatabase>;
  /** Adds a sentence to the `warning` of the call's answer. */
  warn(message: string): void;
}

/** A checkout, and the id of the task that it belongs to. */
export interface Location {
  checkout: Checkout;
  task: string | null;
}

/** Access to the checkpoints of one checkout. */
export interface History extends Location, Omit<CheckpointServices, "checkpointDatabase"> {
  db: CheckpointDatabase;
  /** The checkout's id in the database. */
  id: number;
}

/** A file or a link at one moment. `content` is null if it was not kept, for example because it was too large. */
export interface Version {
  mode: number;
  content: string | null;
}

/** One change to one path. A version is undefined where nothing was at the path. */
export interface FileChange {
  path: string;
  before: Version | undefined;
  after: Version | undefined;
}

export const isSameVersion = (a: Version | undefined, b: Version | undefined): boolean =>
  a?.mode === b?.mode && a?.content === b?.content && a?.content !== null;

/** The main checkout is not known by its path, so that it keeps its checkpoints if the repository is moved. */
export const ownerOf = ({ task, checkout: { root, gitDirs } }: Location): string =>
  task ?? (gitDirs[0] === gitDirs[1] ? "main" : root);

/** Gives the step ?1 those changes up to the time ?2 that scans have found while it did not count as running. */
const CLAIM_CHANGES = `update changes set step = ?1 from steps
  where steps.id = ?1 and changes.position > steps.position and changes.checkout = steps.checkout
  and step is null and at <= ?2 and (paths is null or path in (select value from json_each(paths)))`;

/** Brings the database up to date with the calls of hosts' own tools that have ended. */
export function recordEndings(db: CheckpointDatabase, stateFolder: string): Promise<void> {
  // Only a call that has run can end later than was noted before. `min` leaves a step that is over as it is.
  const end = "update steps set runningUntil = iif(?3, ?1, min(runningUntil, ?1)) where id = ?2";
  return takeEndings(stateFolder, (step, time, hasRun) =>
    db.transaction(() => {
      db.run(end, time, step, Number(hasRun));
      if (hasRun && db.run(CLAIM_CHANGES, step, time).count > 0)
        db.run("update steps set isListed = 1 where id = ?", step);
    }),
  );
}

export async function openHistory(services: CheckpointServices, location: Location): Promise<History> {
  const { settings, signal, locks, warn } = services;
  const { checkout, task } = location;
  const db = await services.checkpointDatabase();
  await recordEndings(db, checkout.stateFolder);
  const key = [ownerOf(location), checkout.root];
  const find = () => db.get<{ id: number }>("select id from checkouts where owner = ? and root = ?", ...key)?.id;
  const add = "insert into checkouts (owner, root) values (?, ?) on conflict do update set root = excluded.root";
  if (!find()) await db.transaction(() => db.run(add, ...key));
  return { db, id: find() ?? 0, checkout, task, settings, signal, locks, warn };
}

interface CheckoutRow {
  rules: string | null;
  head: string | null;
  headFingerprint: string | null;
  scannedHead: string | null;
  indexFingerprint: string | null;
}

export function checkoutRow({ db, id }: History): CheckoutRow {
  const row = db.get<CheckoutRow>("select * from checkouts where id = ?", id);
  if (!row) throw new Error("The checkout is no longer in the database of checkpoints.");
  return row;
}

const NEVER_ABORTED = new AbortController().signal;

/** A copy of `history` that ignores the call's cancellation, to record what a stopped call has done. */
export const uncancellable = (history: History): History => extend(history, { signal: NEVER_ABORTED });
