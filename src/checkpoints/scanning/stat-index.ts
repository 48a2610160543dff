// Git compares 50,000 files with an index many times faster than Node can stat them. So a large checkout gets an index
// file of its own, written from the `files` table, and git reports what no longer matches it. Git gets an empty
// repository for this, so it reads none of the person's config, runs no filter, and hides no ignored file.

import { createHash } from "node:crypto";
import { type BigIntStats, existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { writeAtomically } from "../../base/files/atomic.js";
import { fileFingerprint } from "../../base/formats/small-text.js";
import { gitIn, outputBytes, pathsIn } from "../../base/git/git.js";
import { byteLength } from "../../base/text.js";
import type { History } from "../history.js";
import { checkoutRow } from "../history.js";
import { indexPath } from "../storage/retention.js";

/** Node checks up to this many files itself. With more, rewriting the index is cheaper. */
const MAX_UNINDEXED = 150;
/** Git compares times in whole seconds, and some file systems keep only every other one. */
const SETTLE_SECONDS = 2;
const STAT_BYTES = 40;
const NAME_OFFSET = 62;
/** Every entry has this id. With any other, git would always report an empty file as changed. */
const EMPTY_BLOB = Buffer.from("e69de29bb2d1d6434b8b29ae775ad8c2e48c5391", "hex");
const BILLION = 1_000_000_000n;

/** Encodes a file's times, inode, type, owner and size as they start an entry in git's index. */
export function encodeStat(stats: BigIntStats): Buffer {
  const { ctimeNs, mtimeNs, ino, mode, uid, gid, size } = stats;
  const gitMode = stats.isSymbolicLink() ? 0o120000n : mode & 0o100n ? 0o100755n : 0o100644n;
  const times = [ctimeNs / BILLION, ctimeNs % BILLION, mtimeNs / BILLION, mtimeNs % BILLION];
  const bytes = Buffer.allocUnsafe(STAT_BYTES);
  for (const [index, field] of [...times, 0n, ino, gitMode, uid, gid, size].entries())
    bytes.writeUInt32BE(Number(BigInt.asUintN(32, field)), index * 4);
  return bytes;
}

/** Encodes version 2 of git's index format. `files` must be sorted by the bytes of their paths. */
function encodeIndex(files: { path: string; stat: Uint8Array }[]): Buffer {
  const entrySize = (path: string) => (NAME_OFFSET + byteLength(path) + 8) & ~7;
  const index = Buffer.alloc(files.reduce((size, { path }) => size + entrySize(path), 12));
  index.write("DIRC\0\0\0\x02");
  index.writeUInt32BE(files.length, 8);
  let at = 12;
  for (const { path, stat } of files) {
    index.set(stat, at);
    index.set(EMPTY_BLOB, at + STAT_BYTES);
    index.writeUInt16BE(Math.min(index.write(path, at + NAME_OFFSET), 0xfff), at + NAME_OFFSET - 2);
    at += entrySize(path);
  }
  return Buffer.concat([index, createHash("sha1").update(index).digest()]);
}

const emptyRepository = ({ db }: History) => join(dirname(db.path), "empty.git");

function createEmptyRepository(folder: string): void {
  if (existsSync(join(folder, "HEAD"))) return;
  for (const name of ["objects", "refs"]) mkdirSync(join(folder, name), { recursive: true });
  writeAtomically(join(folder, "HEAD"), "ref: refs/heads/main\n");
}

export interface Suspects {
  /** The files and folders that may have changed since the last scan. */
  paths: string[];
  /** How many of the index's entries are out of date. */
  outdated: number;
}

async function askGit(history: History): Promise<Suspects | undefined> {
  const { db, id, checkout, signal } = history;
  const git = gitIn(checkout.root, signal, ["core.preloadIndex=true"], {
    GIT_DIR: emptyRepository(history),
    GIT_WORK_TREE: checkout.root,
    GIT_INDEX_FILE: indexPath(db, id),
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_CONFIG_NOSYSTEM: "1",
  });
  const listings = await Promise.all([
    outputBytes(git, ["diff-files", "--name-only", "-z"], { outlive: true }),
    outputBytes(git, ["ls-files", "--others", "--directory", "-z"], { outlive: true }),
  ]);
  const [changed, added] = listings.map((listing) => listing && pathsIn(listing.toString()));
  if (!changed || !added) return undefined;
  const sql = "select path from files indexed by unindexedFiles where checkout = ? and isIndexed = 0";
  const unindexed = db.all<{ path: string }>(sql, id).map(({ path }) => path);
  const paths = new Set([...added.map((path) => path.replace(/\/$/, "")), ...changed, ...unindexed]);
  return { paths: [...paths], outdated: changed.length };
}

/** Finds the paths that a scan must look at. Returns undefined if there is no usable index, so that it looks at all. */
export async function findSuspects(history: History): Promise<Suspects | undefined> {
  const { db, id } = history;
  const { indexFingerprint } = checkoutRow(history);
  if (indexFingerprint === null) return undefined;
  const suspects = indexFingerprint === fileFingerprint(indexPath(db, id)) ? await askGit(history) : undefined;
  if (!suspects) await db.transaction(() => discardIndex(history));
  return suspects;
}

function discardIndex({ db, id }: History): void {
  db.run("update files set isIndexed = 0 where checkout = ? and isIndexed = 1", id);
  db.run("update checkouts set indexFingerprint = null where id = ?", id);
}

/**
 * Rewrites the index if too much is missing from it. Call this after a whole scan that began at `scannedAt`. A file that
 * changed just before that stays out, because git would miss a second change within the same second.
 */
export async function refreshIndex(history: History, outdated: number, scannedAt: number): Promise<void> {
  const { db, id } = history;
  // A stat starts with the seconds of its change time, so comparing it with these four bytes compares the times.
  const settled = Buffer.alloc(4);
  settled.writeUInt32BE(Math.floor(scannedAt / 1000) - SETTLE_SECONDS + 1);
  const count = "select count(*) as count from files indexed by unindexedFiles where isIndexed = 0 and checkout = ?";
  const missing = db.get<{ count: number }>(`${count} and stat < ?`, id, settled)?.count ?? 0;
  if (missing + outdated <= MAX_UNINDEXED) return;
  const sql = "select path, stat from files where checkout = ? and stat < ? order by path";
  createEmptyRepository(emptyRepository(history));
  writeAtomically(indexPath(db, id), encodeIndex(db.all(sql, id, settled)));
  await db.transaction(() => {
    db.run("update files set isIndexed = 1 where checkout = ? and isIndexed = 0 and stat < ?", id, settled);
    db.run("update checkouts set indexFingerprint = ? where id = ?", fileFingerprint(indexPath(db, id)), id);
  });
}
