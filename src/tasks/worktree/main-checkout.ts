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
  /** The size and time of each file that is not committed. */
  files: [string, string][];
}

/** It is there until the task has been warned. */
const snapshotFile = (services: TaskServices, task: Task) => join(folderOf(services, task), "main-checkout.json");

async function takeSnapshot(services: TaskServices): Promise<Snapshot> {
  const { head, files } = await readStatus(mainGit(services));
  const fingerprinted = files.flatMap(({ path }): Snapshot["files"] => {
    const entry = entryAt(join(services.repository.main, path));
    // A folder is another worktree or repository.
    return entry?.isDirectory() ? [] : [[path, `${entry?.size} ${entry?.mtimeMs}`]];
  });
  return { head, files: fingerprinted };
}

/** Notes how the main checkout stands as the task begins. It never fails: only a warning rests on it. */
export async function watchMainCheckout(services: TaskServices, task: Task): Promise<void> {
  if (services.repository.main === task.path) return;
  await takeSnapshot(services)
    .then((snapshot) => writeAtomically(snapshotFile(services, task), JSON.stringify(snapshot)))
    .catch(() => {});
}

/** What was edited or committed there since. What a merge or a pull brought in is nobody's slip. */
async function changedSinceStart(services: TaskServices, task: Task): Promise<string[]> {
  if (!existsSync(snapshotFile(services, task))) return [];
  const before: Snapshot = JSON.parse(readFileSync(snapshotFile(services, task), "utf8"));
  const now = await takeSnapshot(services);
  const known = new Map(before.files);
  const edited = now.files.flatMap(([path, fingerprint]) => (known.get(path) === fingerprint ? [] : path));
  if (now.head === before.head) return edited;
  const since = [`--since=@${Math.floor(task.createdAt / 1000)} +0000`, "--walk-reflogs", "--grep-reflog=^commit[: ]"];
  const log = await mainGit(services).output(["log", ...since, "--name-only", "--format=%x00%H", "HEAD"]);
  const [later = ""] = log.split(`\0${before.head}`);
  const committed = later.split("\n").filter((path) => path && !path.startsWith("\0") && !known.has(path));
  return [...new Set([...edited, ...committed])];
}

/** Settings are left out: they are read from there, so that is where the user is asked to change them. */
export const changedInMainCheckout = async (services: TaskServices, task: Task): Promise<string[]> =>
  (await changedSinceStart(services, task)).filter((path) => !SETTINGS_FILES.includes(path));

/** The warning, for the one caller in any process that gets here first. */
export function warnOnce(services: TaskServices, task: Task, files: string[]): string | undefined {
  try {
    unlinkSync(snapshotFile(services, task));
  } catch {
    return undefined;
  }
  return `Files in the main checkout have changed since this task began: ${clip(files.join(", "), 300)}. If your host's own tools changed them, that work is not in the task: move it to ${task.path}. If not, leave them alone. This is said once.`;
}
