import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { entryAt } from "../../base/files/paths.js";
import type { Trash } from "../../base/files/trash.js";
import { gitIn } from "../../base/git/git.js";
import { newId } from "../../base/hash.js";
import { MIB } from "../../base/text.js";
import { isDependencyName, isGeneratedName } from "../../checkpoints/scanning/generated-folders.js";
import type { Task } from "../../store/work.js";
import type { TaskServices } from "../services.js";
import { editedDependencies } from "../worktree/history.js";
import { entriesOutsideGit, pathsOfTree } from "../worktree/outside-git.js";

const MAX_COMPARED_BYTES = 256 * MIB;

export interface Trashed {
  path: string;
  id: string;
}

function isCopyOf(path: string, original: string): boolean {
  const entry = entryAt(path);
  const other = entryAt(original);
  if (!entry || entry.size !== other?.size || entry.size > MAX_COMPARED_BYTES) return false;
  if (entry.isSymbolicLink()) return other.isSymbolicLink() && readlinkSync(path) === readlinkSync(original);
  return other.isFile() && readFileSync(path).equals(readFileSync(original));
}

/** What at or under `path` exists nowhere else. Packages, caches and unchanged copies from the main checkout do. */
function uniqueAt(root: string, main: string, path: string): string[] {
  const absolute = join(root, path);
  const entry = entryAt(absolute);
  // A name that is not UTF-8 cannot be found again. Report it, so that the whole worktree is kept.
  if (!entry) return path.includes("\uFFFD") ? [path] : [];
  if (entry.isFile() || entry.isSymbolicLink()) return isCopyOf(absolute, join(main, path)) ? [] : [path];
  if (!entry.isDirectory() || isDependencyName(basename(path)) || existsSync(join(absolute, "CACHEDIR.TAG"))) return [];
  const inside = readdirSync(absolute).flatMap((name) => uniqueAt(root, main, `${path}/${name}`));
  const isPartlyCopied = entryAt(join(main, path))?.isDirectory() && !isGeneratedName(basename(path));
  return inside.length === 0 || isPartlyCopied ? inside : [path];
}

/**
 * Moves to the trash whatever in a task's worktree exists nowhere else. `kept` is the commit that holds the task's work.
 * Returns what it moved, and whether that was everything.
 */
export async function trashUniqueFiles(services: TaskServices, task: Task, kept: string, trash: Trash) {
  const trashed: Trashed[] = [];
  const git = gitIn(task.path, services.signal);
  try {
    const outside = existsSync(task.path) ? await entriesOutsideGit(git, await pathsOfTree(git, kept)) : [];
    // Finishing a task is how a person frees a full disk, so go on even if the checkpoints cannot be opened.
    const edited = await editedDependencies(services, task).catch(() => []);
    for (const path of [...edited, ...outside].flatMap((path) => uniqueAt(task.path, services.repository.main, path))) {
      const id = newId("del");
      trash.put(id, { path, absolute: join(task.path, path) });
      trashed.push({ path, id });
    }
    return { trashed, isComplete: true };
  } catch {
    services.signal.throwIfAborted();
    return { trashed, isComplete: false };
  }
}
