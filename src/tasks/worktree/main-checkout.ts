import { existsSync, readFileSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../../base/files/atomic.js";
import { entryAt } from "../../base/files/paths.js";
import { readStatus } from "../../base/git/status.js";
import { SETTINGS_FILES } from "../../base/settings/settings.js";
import { clip } from "../../base/text.js";
import type { Task } from "../../store/work.js";
import { mainGit, type TaskServices } from "../services.js";
import { folderOf } from "./workplace.js";

interface Snapshot {
  head: string | null;
  /** Whether the upstream branch has all of its commits. */
  isPushed: boolean;
  /** The path of each uncommitted file, with its size and modification time. */
  files: [string, string][];
}

/** The snapshot from the task's start. It is deleted once the task has been warned. */
const snapshotFile = (services: TaskServices, task: Task) => join(folderOf(services, task), "main-checkout.json");

async function takeSnapshot(services: TaskServices): Promise<Snapshot> {
  const { head, files, ahead } = await readStatus(mainGit(services));
  const fingerprinted = files.flatMap(({ path }): Snapshot["files"] => {
    const entry = entryAt(join(services.repository.main, path));
    // Git lists a folder only if it is another worktree or repository, so skip it.
    return entry?.isDirectory() ? [] : [[path, `${entry?.size} ${entry?.mtimeMs}`]];
  });
  return { head, isPushed: ahead === 0, files: fingerprinted };
}

/** Saves a snapshot of the main checkout as a task starts. Errors are ignored, because only a warning depends on it. */
export async function watchMainCheckout(services: TaskServices, task: Task): Promise<void> {
  if (services.repository.main === task.path) return;
  await takeSnapshot(services)
    .then((snapshot) => writeAtomically(snapshotFile(services, task), JSON.stringify(snapshot)))
    .catch(() => {});
}

/** The files edited or committed in the main checkout since the task began. Merges, pulls and pushed commits do not count. */
async function changedSinceStart(services: TaskServices, task: Task): Promise<string[]> {
  if (!existsSync(snapshotFile(services, task))) return [];
  const before: Snapshot = JSON.parse(readFileSync(snapshotFile(services, task), "utf8"));
  const now = await takeSnapshot(services);
  const known = new Map(before.files);
  const edited = now.files.flatMap(([path, fingerprint]) => (known.get(path) === fingerprint ? [] : path));
  if (now.head === before.head || now.isPushed) return edited;
  const since = [`--since=@${Math.floor(task.createdAt / 1000)} +0000`, "--walk-reflogs", "--grep-reflog=^commit[: ]"];
  const log = await mainGit(services).output(["log", ...since, "--name-only", "--format=%x00%H", "HEAD"]);
  const [later = ""] = log.split(`\0${before.head}`);
  const committed = later.split("\n").filter((path) => path && !path.startsWith("\0") && !known.has(path));
  return [...new Set([...edited, ...committed])];
}

/**
 * Files that the agent may have changed in the main checkout by mistake. Settings files do not count, because the user
 * is asked to change them there.
 */
export const changedInMainCheckout = async (services: TaskServices, task: Task): Promise<string[]> =>
  (await changedSinceStart(services, task)).filter((path) => !SETTINGS_FILES.includes(path));

/** Returns the warning only to the first caller, in any process: the one that manages to delete the snapshot. */
export function warnOnce(services: TaskServices, task: Task, files: string[]): string | undefined {
  try {
    unlinkSync(snapshotFile(services, task));
  } catch {
    return undefined;
  }
  return `Files in the main checkout have changed since this task began: ${clip(files.join(", "), 300)}. If your host's own tools changed them, that work is not in the task: move it to ${task.path}. If not, leave them alone. This is said once.`;
}
