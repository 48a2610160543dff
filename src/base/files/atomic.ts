import {
  chownSync,
  closeSync,
  fchmodSync,
  fsyncSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { newId } from "../hash.js";

export interface Ownership {
  mode: number;
  uid?: number | undefined;
  gid?: number | undefined;
}

const TEMPORARY = "**/.toolcrib_????????????.tmp";
/** A git pathspec that matches the files of `writeTempFile`. They exist during a write, or after one was killed. */
export const ONLY_TEMPORARY = `:(glob)${TEMPORARY}`;
/**
 * A git pathspec that excludes the files of `writeTempFile`. Pass it as the only pathspec: next to a path in a folder
 * with a long name, `git add` takes it to exclude everything.
 */
export const EXCEPT_TEMPORARY = `:(exclude,glob)${TEMPORARY}`;
export const isTemporary = (path: string): boolean => /(^|\/)\.toolcrib_[^/]{12}\.tmp$/.test(path);

export const tempPathIn = (folder: string): string => join(folder, `.${newId("toolcrib")}.tmp`);

/**
 * Writes `content` to a new hidden file in `folder`, ready to be renamed into place, and returns its path. The content is
 * on the disk by then. Otherwise a power cut could keep the rename but lose the content, and leave an empty file.
 */
export function writeTempFile(folder: string, content: string | Uint8Array, ownership?: Ownership): string {
  const tempFile = tempPathIn(folder);
  const fd = openSync(tempFile, "wx", ownership ? 0o600 : 0o666);
  try {
    writeFileSync(fd, content);
    if (ownership) {
      keepOwner(tempFile, ownership);
      fchmodSync(fd, ownership.mode & 0o7777);
    }
    fsyncSync(fd);
    return tempFile;
  } catch (error) {
    rmSync(tempFile, { force: true });
    // An error from a file descriptor names no path. Add the folder, so that the user can tell which disk is full.
    if (error instanceof Error && !("path" in error)) error.message += ` in ${folder}`;
    throw error;
  } finally {
    closeSync(fd);
  }
}

function keepOwner(path: string, { uid, gid }: Ownership): void {
  if (uid === undefined || gid === undefined || (uid === process.getuid?.() && gid === process.getgid?.())) return;
  try {
    chownSync(path, uid, gid);
  } catch {
    // Only root may change a file's owner. For other users the file becomes their own, as it does in an editor.
  }
}

/**
 * Replaces or creates a file so that readers see the old content or the new, never a part. An existing file keeps its
 * mode, unless `mode` is given. `secret` makes the file readable by its owner only.
 */
export function writeAtomically(
  path: string,
  content: string | Uint8Array,
  { secret = false, mode = secret ? 0o600 : undefined }: { secret?: boolean; mode?: number } = {},
): void {
  mkdirSync(dirname(path), { recursive: true, mode: secret ? 0o700 : 0o777 });
  const ownership = mode ? { mode } : statSync(path, { throwIfNoEntry: false });
  const tempFile = writeTempFile(dirname(path), content, ownership);
  try {
    renameSync(tempFile, path);
  } catch (error) {
    rmSync(tempFile, { force: true });
    throw error;
  }
}
