import { MIB } from "../base/text.js";
import type { History } from "./history.js";
import type { SkipReason } from "./scanning/walk.js";
import { Walk } from "./scanning/walk.js";

/**
 * Returns those of `paths`, and of the things inside them, that a checkpoint would not keep although they may matter:
 * large files, large folders and the history of nested repositories. It looks only at the disk, and stores nothing.
 */
export async function unkeptAt(where: Pick<History, "checkout" | "settings" | "signal">, paths: string[]) {
  const skipped = new Map<string, SkipReason>();
  const walk = new Walk({ ...where, skipped, known: new Map(), reviews: true });
  for (const path of paths) await walk.add(path);
  const maxBytes = where.settings.checkpoints.file_megabytes * MIB;
  return [
    ...[...walk.found].flatMap(([path, { size }]) => (size > maxBytes ? path : [])),
    ...[...skipped].flatMap(([path, reason]) => (reason === "large" ? path : [])),
    ...walk.nestedGitFolders,
  ];
}
