import { EXCEPT_TEMPORARY } from "../base/files/atomic.js";
import { gitIn, PATHS_ONLY, pathsIn } from "../base/git/git.js";
import type { Note, Task } from "../store/work.js";
import { type Branches, STREAM_PREFIX, tipOf } from "./branches.js";
import { hasWorktree, openTasks, refOf } from "./lookup.js";
import { mainGit, type TaskServices } from "./services.js";

const RECENT_MERGES = 5;

export const isoTime = (time: number): string => new Date(time).toISOString();

/** A task as tools show it in their results. */
export function presentTask(task: Task) {
  const { id, title, slug, stream, parent, target, branch, path, elsewhere, status, mergedAt, createdAt } = task;
  return {
    taskSession: id,
    title,
    slug,
    status,
    stream,
    ...(parent && { parent }),
    target,
    branch,
    path: elsewhere ? "" : path,
    ...(elsewhere && { machine: elsewhere }),
    createdAt: isoTime(createdAt),
    ...(mergedAt && { mergedAt: isoTime(mergedAt) }),
  };
}

export function presentNote({ id, scope, subject, title, text, createdAt }: Note) {
  return { id, scope, ...(subject && { of: subject }), ...(title && { title }), text, savedAt: isoTime(createdAt) };
}

/**
 * The commit that the task's changes are measured from: the merge base with what it builds on. With `withParent`, the
 * parent task's changes count too, because a merge delivers them as well.
 */
export async function forkPoint(services: TaskServices, task: Task, { withParent = false } = {}): Promise<string> {
  const git = mainGit(services);
  const refs = [`refs/heads/${task.target}`, `refs/remotes/*/${task.target}`];
  const targets = (await git.output(["for-each-ref", "--format=%(objectname)", ...refs])).split("\n").filter(Boolean);
  const [target] = targets;
  // If the branch existed before the task, its earlier commits would be merged too, so `baseCommit` is no boundary.
  const own = [task.syncedCommit ?? [], task.ownsBranch || !target ? task.baseCommit : []].flat();
  const others = [...targets, ...(withParent && task.parent && target ? [] : own)];
  return (await git.attempt(["merge-base", await refOf(git, task), ...others])).stdout.text.trim() || task.baseCommit;
}

/** The files that the task has changed and not yet merged, committed or not. */
export async function changedFiles(services: TaskServices, task: Task): Promise<string[]> {
  const diff = ["diff", ...PATHS_ONLY, await forkPoint(services, task)];
  const isHere = hasWorktree(task);
  const git = isHere ? gitIn(task.path, services.signal) : mainGit(services);
  const untracked = ["ls-files", "-z", "--others", "--exclude-standard", EXCEPT_TEMPORARY];
  const queries = isHere ? [[...diff, "--"], untracked] : [[...diff, await refOf(git, task), "--"]];
  // Ignore failures, because another agent may be removing the task right now.
  const lists = await Promise.all(queries.map((query) => git.output(query).catch(() => "")));
  return [...new Set(lists.flatMap(pathsIn))].sort();
}

export interface Overlap {
  file: string;
  tasks: string[];
}

/** The files that more than one of `tasks` has changed. */
export async function overlapsAmong(services: TaskServices, tasks: Task[]): Promise<Overlap[]> {
  const byFile = new Map<string, string[]>();
  const changed = tasks.length > 1 ? await Promise.all(tasks.map((task) => changedFiles(services, task))) : [];
  tasks.forEach(({ id }, index) => {
    for (const file of changed[index] ?? []) byFile.set(file, [...(byFile.get(file) ?? []), id]);
  });
  return [...byFile].filter(([, ids]) => ids.length > 1).map(([file, ids]) => ({ file, tasks: ids }));
}

export async function streamSummary(services: TaskServices, branches: Branches, name: string) {
  const branch = STREAM_PREFIX + name;
  const base = branches.defaultBranch;
  const range = `${await tipOf(services, branches, base)}...${await tipOf(services, branches, branch)}`;
  const counts = await mainGit(services).output(["rev-list", "--left-right", "--count", range]);
  const [behind = 0, ahead = 0] = counts.split("\t").map(Number);
  return { name, branch, base, ahead, behind };
}

/**
 * A stream's notes, tasks, recent merges and overlapping files. Finding overlaps runs git in every open task, so a
 * caller that shows several streams passes one cached `findOverlaps` for all of them.
 */
export async function streamContext(
  services: TaskServices,
  branches: Branches,
  name: string,
  findOverlaps = (open: Task[]) => overlapsAmong(services, open),
) {
  const { store } = services;
  const [summary, all, notes, merges] = await Promise.all([
    streamSummary(services, branches, name),
    openTasks(services),
    store.notes.list([{ scope: "stream", subject: name }]),
    store.tasks.mergedInto(STREAM_PREFIX + name, RECENT_MERGES),
  ]);
  const own = all.filter(({ stream }) => stream === name);
  // Overlaps with tasks outside this stream count too, because all work ends up in the default branch.
  const overlaps = (own.length > 0 ? await findOverlaps(all) : []).filter(({ tasks }) =>
    own.some(({ id }) => tasks.includes(id)),
  );
  return {
    ...summary,
    decisions: notes.map(presentNote),
    tasks: own.map(({ id, title, branch }) => ({ taskSession: id, title, branch })),
    recentMerges: merges.map(({ id, title, mergedCommit, mergedAt }) => ({
      taskSession: id,
      title,
      commit: mergedCommit,
      mergedAt: isoTime(mergedAt ?? 0),
    })),
    overlaps,
  };
}
