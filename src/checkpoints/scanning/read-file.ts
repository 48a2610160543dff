import { type BigIntStats, closeSync, constants, openSync, readFileSync, readlinkSync, type Stats } from "node:fs";
import { join } from "node:path";
import { errnoOf } from "../../base/errors.js";
import { entryAt } from "../../base/files/paths.js";
import type { Version } from "../history.js";
import { contentId } from "../storage/contents.js";
import { encodeStat } from "./stat-index.js";

/** A file's time has a step of a few milliseconds, or of up to two seconds on some file systems. */
const timeStepMs = ({ ctimeNs }: BigIntStats) => (ctimeNs % 1_000_000_000n === 0n ? 2000 : 20);

/** A file as a scan has found it. */
export interface Reading extends Version {
  size: number;
  /** Null if the file changed so recently that another change might leave its stat as it is. */
  stat: Uint8Array | null;
  bytes?: Buffer;
}

/** Like `entryAt`, but a path behind a link that loops counts as missing. Such a link may have replaced a folder. */
export function reachableEntry(absolute: string): Stats | undefined {
  try {
    return entryAt(absolute);
  } catch (error) {
    if (errnoOf(error) === "ELOOP") return undefined;
    throw error;
  }
}

/** Reads a file's bytes or a link's target. Undefined if it cannot be read, or has just become something else. */
export function readBytes(absolute: string, isLink: boolean): Buffer | undefined {
  try {
    if (isLink) return readlinkSync(absolute, "buffer");
    const fd = openSync(absolute, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    try {
      return readFileSync(fd);
    } finally {
      closeSync(fd);
    }
  } catch (error) {
    const isAboutFile = /^(EACCES|EPERM|ENOENT|ENOTDIR|EISDIR|ELOOP|EINVAL|EAGAIN|EBUSY)$/.test(errnoOf(error) ?? "");
    if (isAboutFile) return undefined;
    throw error;
  }
}

/** Reads a file for a scan that began at `startedAt`. Its content is not kept if it has more than `maxBytes`. */
export function readVersion(
  root: string,
  path: string,
  stats: BigIntStats,
  maxBytes: number,
  startedAt: number,
): Reading {
  const mode = Number(stats.mode);
  const size = Number(stats.size);
  const bytes = size <= maxBytes ? readBytes(join(root, path), stats.isSymbolicLink()) : undefined;
  if (!bytes) return { mode, size, stat: encodeStat(stats), content: null };
  const isSettled = Number(stats.ctimeMs) < startedAt - timeStepMs(stats);
  return { mode, size, stat: isSettled ? encodeStat(stats) : null, content: contentId(bytes), bytes };
}
