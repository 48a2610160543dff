import { constants, lstatSync, mkdirSync, readdirSync, renameSync, rmdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { tempPathIn, writeTempFile } from "../../base/files/atomic.js";
import { entryAt } from "../../base/files/paths.js";
import type { History, Version } from "../history.js";
import { readFromGit } from "../scanning/head.js";
import { lineageOf } from "../scanning/walk.js";
import { hasContent, readContent } from "../storage/contents.js";

const FILES_PER_BATCH = 100;

/** The version to put at a path. Undefined deletes the file. */
export interface Target {
  path: string;
  version: Version | undefined;
}

const isLink = ({ mode }: Version): boolean => (mode & constants.S_IFMT) === constants.S_IFLNK;

/** Returns a function that reads the given contents, from the database or else from git. */
export async function contentReader(history: History, versions: (Version | undefined)[]) {
  const { db } = history;
  const missing = versions.flatMap((version) => version?.content ?? []).filter((id) => !hasContent(db, id));
  const fromGit = new Map((await readFromGit(history, missing)).map(({ id, bytes }) => [id, bytes]));
  return ({ content }: Version) => (content ? (fromGit.get(content) ?? readContent(db, content)) : undefined);
}

/** Whether every parent of `path` is a real folder or is missing. A link there could lead out of the checkout. */
const hasFreeWay = (root: string, path: string): boolean =>
  lineageOf(path)
    .slice(0, -1)
    .every((folder) => entryAt(join(root, folder))?.isDirectory() ?? true);

/** Removes a folder if it holds nothing but empty folders. Returns whether it did. */
function removeIfEmpty(folder: string): boolean {
  const entries = readdirSync(folder, { withFileTypes: true });
  const isEmpty = entries.every((entry) => entry.isDirectory() && removeIfEmpty(join(folder, entry.name)));
  if (isEmpty) rmdirSync(folder);
  return isEmpty;
}

function removeEmptyParents(root: string, path: string): void {
  for (const folder of lineageOf(path).slice(0, -1).reverse()) {
    if (!entryAt(join(root, folder))?.isDirectory() || readdirSync(join(root, folder)).length > 0) return;
    rmdirSync(join(root, folder));
  }
}

/** Puts a file or a link in place, in one step. Returns false if something that is not to be restored is in the way. */
function put(root: string, path: string, version: Version, bytes: Buffer): boolean {
  const absolute = join(root, path);
  if (!hasFreeWay(root, path)) return false;
  if (entryAt(absolute)?.isDirectory() && !removeIfEmpty(absolute)) return false;
  mkdirSync(dirname(absolute), { recursive: true });
  const { uid, gid } = lstatSync(absolute, { throwIfNoEntry: false }) ?? {};
  const temporary = isLink(version)
    ? tempPathIn(dirname(absolute))
    : writeTempFile(dirname(absolute), bytes, { mode: version.mode, uid, gid });
  if (isLink(version)) symlinkSync(bytes, temporary);
  renameSync(temporary, absolute);
  return true;
}

/** Makes the checkout's files match `targets`. Returns the paths that it could not restore. */
export async function writeVersions(history: History, targets: Target[]): Promise<string[]> {
  const { root } = history.checkout;
  const failed: string[] = [];
  // Deletions go first, so that a folder can take the place of a file.
  const deleted = targets.filter(({ path, version }) => !version && hasFreeWay(root, path));
  for (const { path } of deleted) if (entryAt(join(root, path))?.isDirectory() === false) rmSync(join(root, path));
  const writes = targets.flatMap(({ path, version }) => (version ? { path, version } : []));
  while (writes.length > 0) {
    const batch = writes.splice(0, FILES_PER_BATCH);
    const read = await contentReader(
      history,
      batch.map(({ version }) => version),
    );
    for (const { path, version } of batch) {
      const bytes = read(version);
      if (!bytes || !put(root, path, version, bytes)) failed.push(path);
    }
    await nextTurn();
  }
  for (const { path } of deleted) if (hasFreeWay(root, path)) removeEmptyParents(root, path);
  return failed;
}
