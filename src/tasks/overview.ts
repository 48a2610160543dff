import type { Note, Task } from "../store/work.js";
import { type Branches, STREAM_PREFIX, tipOf } from "./branches.js";
import { refOf } from "./lookup.js";
import { mainGit, type TaskServices } from "./services.js";
import { squashedInto } from "./squashes.js";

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
  const squashed = await Promise.all(targets.map((tip) => squashedInto(services, task, tip)));
  const others = [...targets, ...squashed.flat(), ...(withParent && task.parent && target ? [] : own)];
  return (await git.attempt(["merge-base", await refOf(git, task), ...others])).stdout.text.trim() || task.baseCommit;
}

export async function streamSummary(services: TaskServices, branches: Branches, name: string) {
  const branch = STREAM_PREFIX + name;
  const base = branches.defaultBranch;
  const range = `${await tipOf(services, branches, base)}...${await tipOf(services, branches, branch)}`;
  const counts = await mainGit(services).output(["rev-list", "--left-right", "--count", range]);
  const [behind = 0, ahead = 0] = counts.split("\t").map(Number);
  return { name, branch, base, ahead, behind };
}
