// A scan compares a checkout with the `files` table, and records what has changed. Call one only under the files lock.

import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { listPaths } from "../../base/text.js";
import type { FileChange, History } from "../history.js";
import { checkoutRow } from "../history.js";
import { isDependencyName } from "./generated-folders.js";
import { currentHead, pathsBetween } from "./head.js";
import type { Reading } from "./read-file.js";
import type { RecordOptions } from "./record.js";
import { record } from "./record.js";
import { findSuspects, refreshIndex } from "./stat-index.js";
import type { SkipReason } from "./walk.js";
import { isAmong, Walk } from "./walk.js";

type Skipped = Map<string, SkipReason>;

const SKIP_WARNINGS: Partial<Record<SkipReason, string>> = {
  large: "too large a folder. To keep it, raise [checkpoints] megabytes or have git track it",
  unreadable: "it cannot be read",
};

/** Like `REVIEW_DUE`, but even a folder of dependencies is judged again. */
const HEAD_REVIEW = "review everything";

/** The SQL condition and values for the rows at or under `path`. "0" is the character after "/". */
const UNDER = "checkout = ?1 and path >= ?2 and path < ?2 || '0' and (path = ?2 or path > ?2 || '/')";

function knownFiles({ db, id }: History, paths: string[]): Map<string, Reading> {
  const select = "select path, mode, content, size, stat from files where";
  const rows = paths.flatMap((path) =>
    path === ""
      ? db.all<Reading & { path: string }>(`${select} checkout = ?`, id)
      : db.all<Reading & { path: string }>(`${select} ${UNDER}`, id, path),
  );
  return new Map(rows.map((row) => [row.path, row]));
}

function skippedPaths({ db, id }: History): Skipped {
  const rows = db.all<{ path: string; reason: SkipReason }>("select path, reason from skipped where checkout = ?", id);
  return new Map(rows.map(({ path, reason }) => [path, reason]));
}

/** Stores how the skipped paths have changed, and names the newly skipped ones that a person would expect to be kept. */
async function saveSkipped({ db, id, warn }: History, before: Skipped, now: Skipped): Promise<void> {
  const added = [...now].filter(([path, reason]) => before.get(path) !== reason);
  const removed = [...before.keys()].filter((path) => !now.has(path));
  if (added.length + removed.length === 0) return;
  await db.transaction(() => {
    for (const path of removed) db.run("delete from skipped where checkout = ? and path = ?", id, path);
    for (const [path, reason] of added) {
      db.run("insert or replace into skipped values (?, ?, ?)", id, path, reason);
      if (reason === "generated" || reason === "excluded") db.run(`delete from files where ${UNDER}`, id, path);
    }
  });
  for (const [kind, why] of Object.entries(SKIP_WARNINGS)) {
    const paths = added.flatMap(([path, reason]) => (reason === kind ? path : []));
    if (paths.length > 0) warn(`Checkpoints do not keep ${listPaths(paths)}: ${why}. Changes there cannot be undone.`);
  }
}

/** The paths of the steps that have not yet recorded their changes, as those of a host's own file tools. */
const unrecordedPaths = ({ db, id }: History): string[] =>
  db
    .all<{ value: string }>(
      "select distinct value from steps, json_each(paths) where checkout = ? and runningUntil is not null",
      id,
    )
    .map(({ value }) => value);

interface Scan extends RecordOptions {
  paths: string[];
  /** Whether a stored reason to skip a path still holds. If not, the walk judges that path again. */
  stillSkips(path: string, reason: SkipReason): boolean;
  reviews?: boolean;
  /** Keeps a file in `paths` even if it is in a skipped folder. */
  isNamed?: boolean;
}

async function scan(history: History, { paths, stillSkips, reviews = false, isNamed, ...options }: Scan) {
  const { checkout, settings, signal } = history;
  const startedAt = Date.now();
  const stored = skippedPaths(history);
  const skipped = new Map([...stored].filter(([path, reason]) => stillSkips(path, reason)));
  const reopened = [...stored.keys()].filter((path) => !skipped.has(path));
  const known = knownFiles(history, paths.includes("") ? [""] : [...paths, ...reopened]);
  const walk = new Walk({ checkout, settings, signal, skipped, known, reviews });
  for (const path of [...paths, ...reopened]) if (isNamed || !isAmong(skipped, path)) await walk.add(path);
  const outOfSight = { has: (path: string) => ["excluded", "unreadable"].includes(skipped.get(path) ?? "") };
  for (const path of known.keys()) {
    // The walk may have passed a known file by, so only a look at the file itself shows that it is gone.
    if (!walk.found.has(path) && !isAmong(outOfSight, path)) await walk.add(path);
    if (!walk.found.has(path) && isAmong(outOfSight, path)) known.delete(path);
  }
  const isComplete = checkoutRow(history).rules !== null;
  // A step's own paths were scanned when it began.
  const wasWatched = (path: string) =>
    (isNamed && (options.step !== undefined || unrecordedPaths(history).includes(path))) ||
    (isComplete && !isAmong(stored, path));
  const changes = await record(history, { known, found: walk.found, startedAt, wasWatched }, options);
  await saveSkipped(history, stored, skipped);
  return changes;
}

/** Scans the files at `paths`, even in folders that whole scans skip, and everything in the folders at `paths`. */
export function scanPaths(history: History, paths: string[], options: RecordOptions): Promise<FileChange[]> {
  const named = new Set(paths);
  // A large folder may have shrunk since it was skipped.
  const stillSkips = (path: string, reason: SkipReason) =>
    reason !== "large" || !(named.has("") || isAmong(named, path));
  return scan(history, { paths, stillSkips, isNamed: true, ...options });
}

/**
 * Makes the next scan read the files that differ between the last scanned HEAD and `head`, since git may now drop their
 * contents. A skipped folder that has got tracked files is judged again.
 */
async function followHead(history: History, head: string | null): Promise<void> {
  const { db, id } = history;
  const { scannedHead } = checkoutRow(history);
  if (scannedHead === head) return;
  const paths = scannedHead ? await pathsBetween(history, scannedHead, head) : [];
  const generated = new Set([...skippedPaths(history)].flatMap(([path, why]) => (why === "excluded" ? [] : path)));
  await db.transaction(() => {
    const reread =
      "update files set stat = null, isIndexed = 0 where checkout = ? and content not in (select id from contents)";
    if (!paths) db.run(reread, id);
    for (const path of paths ?? []) db.run(`${reread} and path = ?`, id, path);
    if (paths?.some((path) => isAmong(generated, path)))
      db.run("update checkouts set rules = ? where id = ? and rules is not null", HEAD_REVIEW, id);
    db.run("update checkouts set scannedHead = ? where id = ?", head, id);
  });
}

/** Scans the whole checkout. If `step` is given, the changes are that step's. */
export async function scanCheckout(history: History, step?: number): Promise<FileChange[]> {
  const { db, id, checkout, settings } = history;
  const startedAt = Date.now();
  const head = await currentHead(history);
  await followHead(history, head);
  const unrecorded = unrecordedPaths(history);
  if (unrecorded.length > 0) await scanPaths(history, unrecorded, {});
  const { exclude, file_megabytes, megabytes } = settings.checkpoints;
  const rules = JSON.stringify([exclude, file_megabytes, megabytes]);
  const changes: FileChange[][] = [];
  let outdated = 0;
  if (checkoutRow(history).rules === rules) {
    const suspects = await findSuspects(history);
    const stillSkips = (path: string, reason: SkipReason) =>
      reason === "generated" ||
      reason === "excluded" ||
      (reason !== "unreadable" && existsSync(join(checkout.root, path)));
    changes.push(await scan(history, { paths: suspects?.paths ?? [""], stillSkips, step, head }));
    outdated = suspects?.outdated ?? 0;
  }
  // This is the first scan, or the settings or a `.gitignore` have changed, so judge every folder again.
  const stored = checkoutRow(history).rules;
  if (stored !== rules) {
    // Deleting `.gitignore` must not make a scan copy all of `node_modules`.
    const stillSkips = (path: string, reason: SkipReason) =>
      stored !== HEAD_REVIEW && reason === "generated" && isDependencyName(basename(path));
    const rereads = ({ content }: Reading) => content === null;
    changes.push(await scan(history, { paths: [""], stillSkips, reviews: true, rereads, step, head }));
    await db.transaction(() => db.run("update checkouts set rules = ? where id = ?", rules, id));
  }
  // The index only saves time. If it cannot be written, as on a nearly full disk, the next scan does without.
  await refreshIndex(history, outdated, startedAt).catch(() => {});
  // A call that stopped reporting before this scan began was killed, and all of its changes are recorded now.
  const killed = "checkout = ? and runningUntil < ?";
  if (db.get(`select 1 from steps where ${killed}`, id, startedAt))
    await db.transaction(() => db.run(`update steps set runningUntil = null where ${killed}`, id, startedAt));
  return changes.flat();
}
