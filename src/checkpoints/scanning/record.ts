import type { BigIntStats } from "node:fs";
import { basename, dirname, join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { listPaths, MIB } from "../../base/text.js";
import type { FileChange, History } from "../history.js";
import { isSameVersion } from "../history.js";
import { hasContent, storeContent } from "../storage/contents.js";
import { authorFinder } from "./authors.js";
import { contentsOfCommit, readFromGit } from "./head.js";
import type { Reading } from "./read-file.js";
import { reachableEntry, readVersion } from "./read-file.js";
import { encodeStat } from "./stat-index.js";

/** Files are read and stored in batches, which bounds both memory and the time that other processes wait. */
const BATCH_FILES = 500;
const BATCH_BYTES = 8 * MIB;

/** The rules of a checkout whose skipped folders must be judged again. */
const REVIEW_DUE = "review";

/** What a scan knows and has found, for the paths that it looked at. */
export interface Findings {
  known: Map<string, Reading>;
  found: Map<string, BigIntStats>;
  startedAt: number;
  /** Whether earlier scans would have seen `path`. If not, a file that is new to the database may be an old one. */
  wasWatched(path: string): boolean;
}

export interface RecordOptions {
  /** The step that made the changes, and that ends with this scan. */
  step?: number | undefined;
  /** Reads a known file even if its stat is unchanged. */
  rereads?: ((known: Reading) => boolean) | undefined;
  /** The commit whose contents need no copy, if the scan has many files to read. */
  head?: string | null;
  /** Bytes by content id. A scan adds what it reads here, which saves the next one from rebuilding it. */
  recent?: Map<string, Buffer> | undefined;
}

interface Update {
  path: string;
  before: Reading | undefined;
  after: Reading | undefined;
  /** When the path changed, or undefined if it has not, as when only its times differ. */
  at: number | undefined;
}

const isSameStat = (a: Uint8Array | null | undefined, b: Uint8Array | null | undefined) =>
  Boolean(a && b && Buffer.compare(a, b) === 0);

/** A deleted file has no time of its own, so use that of the nearest folder. */
function deletedAt(absolute: string): number {
  const folder = dirname(absolute);
  return reachableEntry(folder)?.ctimeMs ?? (folder === absolute ? Date.now() : deletedAt(folder));
}

/** Groups the paths whose stat has changed, smallest file first, so that sources are kept before data. */
function batchesOf({ known, found }: Findings, rereads: RecordOptions["rereads"]): string[][] {
  const suspects = [...known].flatMap(([path, { size }]) => (found.has(path) ? [] : { path, size }));
  for (const [path, stats] of found) {
    const before = known.get(path);
    if (!before || rereads?.(before) || !isSameStat(before.stat, encodeStat(stats)))
      suspects.push({ path, size: Number(stats.size) + (before?.size ?? 0) });
  }
  const batches: string[][] = [];
  let bytes = Number.POSITIVE_INFINITY;
  for (const { path, size } of suspects.sort((a, b) => a.size - b.size)) {
    if (bytes + size > BATCH_BYTES || batches.at(-1)?.length === BATCH_FILES) {
      batches.push([]);
      bytes = 0;
    }
    batches.at(-1)?.push(path);
    bytes += size;
  }
  return batches;
}

function writeUpdate({ db, id }: History, { path, before, after, at }: Update, step: number | null): void {
  if (!after) db.run("delete from files where checkout = ? and path = ?", id, path);
  else if (!isSameVersion(before, after) || !isSameStat(before?.stat, after.stat)) {
    const { mode, content, size, stat } = after;
    db.run("insert or replace into files values (?, ?, ?, ?, ?, ?, 0)", id, path, mode, content, size, stat);
  }
  if (at === undefined) return;
  const versions = [before, after].flatMap((version) => [version?.mode ?? null, version?.content ?? null]);
  db.run("insert into changes values (null, ?, ?, ?, ?, ?, ?, ?, ?)", id, step, path, at, ...versions);
  if (basename(path) === ".gitignore")
    db.run("update checkouts set rules = ? where id = ? and rules is not null", REVIEW_DUE, id);
}

/** Stores the contents of the files that have changed, and adds their changes to the journal. Returns those changes. */
export async function record(history: History, findings: Findings, options: RecordOptions): Promise<FileChange[]> {
  const { db, checkout, settings, signal } = history;
  const { known, found, startedAt, wasWatched } = findings;
  const { step, rereads, head = null, recent } = options;
  const batches = batchesOf(findings, rereads);
  const inGit = await contentsOfCommit(history, batches.length > 1 ? head : null);
  const needsCopy = (id: string | null | undefined): id is string => Boolean(id && !hasContent(db, id));
  const changes: FileChange[] = [];
  const unkept: string[] = [];
  // One scan copies no more than the size of the whole history, so that it cannot fill the disk.
  let room = settings.checkpoints.megabytes * MIB;

  function read(path: string): Update {
    const before = known.get(path);
    const stats = found.get(path);
    if (!stats) return { path, before, after: undefined, at: deletedAt(join(checkout.root, path)) };
    const maxBytes = Math.min(room, settings.checkpoints.file_megabytes * MIB);
    const after = readVersion(checkout.root, path, stats, maxBytes, startedAt);
    if (after.content && inGit.has(after.content)) delete after.bytes;
    else if (needsCopy(after.content)) room -= after.size;
    if (after.content === null && before?.content !== null) unkept.push(path);
    const isChanged = before ? !isSameVersion(before, after) && !isSameStat(before.stat, after.stat) : wasWatched(path);
    return { path, before, after, at: isChanged ? Number(stats.ctimeNs) / 1e6 : undefined };
  }

  /** Whether the database lacks anything about a file. An unchanged one is often read again, and needs no write. */
  const isNews = ({ before, after }: Update) =>
    !isSameVersion(before, after) ||
    (after?.stat && !isSameStat(before?.stat, after.stat)) ||
    (after?.bytes && needsCopy(after.content));

  for (const batch of batches) {
    if (batches.length > 1) await nextTurn(undefined, { signal });
    const updates = batch.map(read);
    for (const { after } of batches.length === 1 ? updates : [])
      if (after?.content && after.bytes) recent?.set(after.content, after.bytes);
    const news = updates.filter(isNews);
    if (news.length === 0) continue;
    const replaced = news.flatMap(({ before, at }) => (at !== undefined && before?.content) || []);
    const fromGit = await readFromGit(history, replaced.filter(needsCopy));
    await db.transaction(() => {
      const authorOf = authorFinder(history, step);
      for (const content of fromGit) storeContent(db, content);
      for (const update of news) {
        const { path, before, after, at } = update;
        const earlier = before?.content ? { id: before.content, bytes: recent?.get(before.content) } : undefined;
        if (after?.content && after.bytes) storeContent(db, { id: after.content, bytes: after.bytes }, earlier);
        writeUpdate(history, update, at === undefined ? null : authorOf(path, at, !after));
        if (at !== undefined)
          changes.push({ path, before, after: after && { mode: after.mode, content: after.content } });
      }
    });
  }
  if (unkept.length > 0)
    history.warn(
      `Checkpoints do not keep ${listPaths(unkept)}: too large for [checkpoints] file_megabytes, or unreadable. Changes there cannot be undone.`,
    );
  return changes;
}
