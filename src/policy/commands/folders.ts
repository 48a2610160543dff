import { posix } from "node:path";
import type { Word } from "./word.js";

/** Where the shell may be after a command, by how that ended: a `cd` that fails leaves it where it was. */
export interface FoldersAfter {
  succeeded: string[];
  failed: string[];
}

export function union(...lists: string[][]): string[] {
  return [...new Set(lists.flat())];
}

export function regardlessOfExit(folders: string[]): FoldersAfter {
  return { succeeded: folders, failed: folders };
}

export function isKnowable({ computed, glob, text }: Word): boolean {
  return !computed && !glob && !text.startsWith("-");
}

export function moveTo(folders: string[], target: string): string[] {
  const rooted = /^(\/|~$|~\/)/.test(target);
  return union(folders.map((folder) => normalise(rooted ? target : `${folder}/${target}`)));
}

function normalise(path: string): string {
  // `~/..` must not cancel out to the starting folder.
  const normal = path.startsWith("~/") ? `~/${posix.normalize(`.${path.slice(1)}`)}` : posix.normalize(path);
  return normal.replace(/(?<=.)\/$/, "").replace(/^~\/\.$/, "~");
}
