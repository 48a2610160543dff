// Which files several open tasks have changed.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { entryAt } from "../../base/files/paths.js";
import { MIB } from "../../base/text.js";
import type { Task } from "../../store/work.js";
import { hasWorktree } from "../lookup.js";
import { mainGit, type TaskServices } from "../services.js";
import { type GitFacts, gitFactsOf, readRefs } from "./git-facts.js";

/** For more files than this, asking git about a task is quicker than reading them. */
const MAX_FILES_TO_READ = 200;

export interface Overlap {
  file: string;
  tasks: string[];
}

export const changedFiles = ({ changes }: GitFacts): string[] =>
  [...new Set(changes.flatMap(({ path, from }) => [path, from ?? path]))].sort();

/** The files that more than one of `tasks` has changed. `known` has the facts that the caller has read already. */
export async function overlapsAmong(
  services: TaskServices,
  tasks: Task[],
  known = new Map<string, GitFacts>(),
): Promise<Overlap[]> {
  if (tasks.length < 2) return [];
  const refs = await readRefs(services, tasks);
  const facts = await Promise.all(tasks.map((task) => known.get(task.id) ?? gitFactsOf(services, task, refs)));
  const changed = facts.map(changedFiles);
  const byFile = new Map<string, string[]>();
  tasks.forEach(({ id }, index) => {
    for (const file of changed[index] ?? []) byFile.set(file, [...(byFile.get(file) ?? []), id]);
  });
  return [...byFile].filter(([, ids]) => ids.length > 1).map(([file, ids]) => ({ file, tasks: ids }));
}

/** Whether the entry at `path` is what a line of `git cat-file --batch-check` describes. False also if that is hard to tell. */
function isAsInGit(path: string, line: string): boolean {
  const entry = entryAt(path);
  if (!entry) return line.endsWith(" missing");
  const [id = "", type, size] = line.split(" ");
  if (type !== "blob" || !entry.isFile() || entry.size !== Number(size) || entry.size > MIB) return false;
  const hash = createHash(id.length === 40 ? "sha1" : "sha256").update(`blob ${size}\0`);
  return hash.update(readFileSync(path)).digest("hex") === id;
}

/** Leaves out the tasks in which all of `files` are as the task found them. One run of git serves for all tasks. */
export async function tasksThatMayHaveChanged(services: TaskServices, tasks: Task[], files: string[]): Promise<Task[]> {
  if (tasks.length === 0 || files.length > MAX_FILES_TO_READ || files.some((file) => /[\r\n]/.test(file))) return tasks;
  const startOf = (task: Task) => task.syncedCommit ?? task.baseCommit;
  const starts = [...new Set(tasks.map(startOf))];
  const stdin = starts.flatMap((commit) => files.map((file) => `${commit}:${file}\n`)).join("");
  const lines = (await mainGit(services).output(["cat-file", "--batch-check"], { stdin })).split("\n");
  return tasks.filter((task) => {
    const first = starts.indexOf(startOf(task)) * files.length;
    // A branch that is older than its task may have changed the file before the task began.
    if (!task.ownsBranch || !hasWorktree(task)) return true;
    try {
      return !files.every((file, index) => isAsInGit(join(task.path, file), lines[first + index] ?? ""));
    } catch {
      // Another agent may be removing the task right now.
      return true;
    }
  });
}
