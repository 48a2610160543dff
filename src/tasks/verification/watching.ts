import { type FSWatcher, watch } from "node:fs";
import { dirname, join, posix } from "node:path";
import { isTemporary } from "../../base/files/atomic.js";
import { entryAt } from "../../base/files/paths.js";
import { lineageOf } from "../../checkpoints/scanning/walk.js";

/** The names that test runners make beside a project's files, and remove at once: pytest's first cache, and Vite's compiled settings. */
const RUNNERS_SCRATCH = /(^|\/)pytest-cache-files-\w+$|\.timestamp-\d+-\w+\.mjs$/;

/**
 * Watches `files` and their folders while checks run. It returns a function that stops watching, and lists the paths
 * that may have been different at some moment: files that were written, and names that came and went.
 */
export function watchFiles(root: string, files: string[]): () => string[] {
  const fingerprintOf = (path: string) => {
    const entry = entryAt(join(root, path));
    return entry && `${entry.ino} ${entry.ctimeMs}`;
  };
  const mentioned = new Set<string>();
  const watchers: FSWatcher[] = [];
  // If a folder cannot be watched, its own time must do. That also changes when a check only leaves its output there.
  const unwatched: string[] = [];
  for (const folder of new Set(files.flatMap((file) => lineageOf(file).map(dirname)))) {
    try {
      const watcher = watch(join(root, folder), (_event, name) => mentioned.add(posix.join(folder, name ?? "")));
      watchers.push(watcher.on("error", () => {}));
    } catch {
      unwatched.push(folder);
    }
  }
  const before = new Map([...files, ...unwatched].map((path) => [path, fingerprintOf(path)]));
  return () => {
    for (const watcher of watchers) watcher.close();
    const written = [...before].flatMap(([path, fingerprint]) => (fingerprintOf(path) === fingerprint ? [] : path));
    const gone = [...mentioned].filter((path) => !fingerprintOf(path));
    return [...written, ...gone.filter((path) => !isTemporary(path) && !RUNNERS_SCRATCH.test(path))];
  };
}
