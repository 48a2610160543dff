import { existsSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { extend } from "../../base/extend.js";
import { isTemporary, writeAtomically } from "../../base/files/atomic.js";
import { namesIn } from "../../base/files/paths.js";
import { listPaths, plural } from "../../base/text.js";
import type { History } from "../history.js";
import { uncancellable } from "../history.js";
import { knownVersion } from "../journal.js";
import { reachableEntry, readBytes } from "../scanning/read-file.js";
import { lineageOf } from "../scanning/walk.js";
import { contentId } from "../storage/contents.js";
import { markerPath } from "./marker.js";
import type { Target } from "./write.js";
import { writeVersions } from "./write.js";

interface Marker {
  tool: string;
  /** `intended` is the id of the content that the call is writing, or null if it is deleting the file. */
  files: (Target & { intended: string | null })[];
}

/** The id of the content at `path`, or null if no file is there. */
function contentAt(root: string, path: string): string | null | undefined {
  const entry = reachableEntry(join(root, path));
  if (!entry || entry.isDirectory()) return null;
  const bytes = readBytes(join(root, path), entry.isSymbolicLink());
  return bytes && contentId(bytes);
}

/** If a call was killed while it wrote several files, puts back those that it had written, and warns the caller. */
export async function undoInterruptedChange(history: History): Promise<void> {
  const { checkout, warn } = history;
  const { root } = checkout;
  if (!existsSync(markerPath(checkout))) return;
  const { tool, files }: Marker = JSON.parse(readFileSync(markerPath(checkout), "utf8"));
  const folders = new Set(files.flatMap(({ path }) => lineageOf(path).map((step) => join(root, dirname(step)))));
  for (const folder of folders) for (const name of namesIn(folder).filter(isTemporary)) rmSync(join(folder, name));
  // A file with any other content was never reached, or someone has edited it since.
  const written = files.filter(({ path, intended }) => contentAt(root, path) === intended);
  const failed = await writeVersions(uncancellable(history), written);
  rmSync(markerPath(checkout));
  const except = failed.length > 0 ? `, except in ${listPaths(failed)}` : "";
  warn(
    `An earlier ${tool} of ${plural(files.length, "file")} was interrupted. What it had done has been undone${except}. Repeat it if it is still wanted.`,
  );
}

/**
 * Runs `action`, which writes the files in `intended`, so that it takes effect whole or not at all even if this process
 * is killed. The files must have just been scanned.
 */
export async function wholeOrNothing<T>(
  history: History,
  tool: string,
  intended: Map<string, string | null>,
  action: () => T | Promise<T>,
): Promise<T> {
  const { checkout } = history;
  const versionAt = (path: string) =>
    knownVersion(history, path) ?? (contentAt(checkout.root, path) === null ? undefined : { mode: 0, content: null });
  const files = [...intended].map(([path, content]) => ({ path, version: versionAt(path), intended: content }));
  writeAtomically(markerPath(checkout), JSON.stringify({ tool, files } satisfies Marker));
  try {
    const result = await action();
    rmSync(markerPath(checkout));
    return result;
  } catch (error) {
    // If undoing fails too, as it may on a full disk, the marker stays and the next call tries again.
    await undoInterruptedChange(extend(history, { warn() {} })).catch(() => {});
    throw error;
  }
}
