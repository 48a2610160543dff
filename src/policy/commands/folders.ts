import { posix } from "node:path";
import type { Word } from "./word.js";

/** The folders that the shell may be in after a command, by exit status. A `cd` that fails does not change folder. */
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

/** Whether the target of a `cd` is known without running the shell. `$DIR`, a glob and `-` are not. */
export function isKnowable({ computed, glob, text }: Word): boolean {
  return !computed && !glob && !text.startsWith("-");
}

export function moveTo(folders: string[], target: string): string[] {
  const rooted = /^(\/|~$|~\/)/.test(target);
  return union(folders.map((folder) => normalise(rooted ? target : `${folder}/${target}`)));
}

function normalise(path: string): string {
  // Normalise only the part after `~`. Otherwise `~/..` would collapse to `.`, the starting folder.
  const normal = path.startsWith("~/") ? `~/${posix.normalize(`.${path.slice(1)}`)}` : posix.normalize(path);
  return normal.replace(/(?<=.)\/$/, "").replace(/^~\/\.$/, "~");
}
