import { existsSync } from "node:fs";
import { ToolError, toToolError } from "../base/errors.js";
import type { Git } from "../base/git/git.js";
import { defaultRemote, remoteNames } from "../base/git/remotes.js";
import { gitDirOf } from "../base/git/repository.js";
import { clip } from "../base/text.js";
import type { Store } from "../store/records.js";
import type { Task } from "../store/work.js";

export const listIds = (tasks: Task[]): string =>
  clip(tasks.map(({ id, title }) => `${id} (${clip(title, 60)})`).join(", "), 1000);

export const openTasks = async ({ store }: { store: Store }): Promise<Task[]> =>
  (await store.tasks.live()).filter(({ status }) => status === "open");

/** Finds an open task by its id, its slug, its branch, or the start of its id. */
export async function findOpenTask(store: Store, given: string): Promise<Task> {
  const name = given.trim();
  const byId = await store.tasks.get(name);
  if (byId?.status === "open") return byId;
  const open = await openTasks({ store });
  const exact = open.filter(({ slug, branch }) => slug === name || branch === name);
  const hasPrefix = ({ id }: Task) => name !== "" && (id.startsWith(name) || id.startsWith(`tsk_${name}`));
  const [only, ...others] = exact.length > 0 ? exact : open.filter(hasPrefix);
  // Reading it by its id makes `lastSeen` remember it.
  if (only && others.length === 0) return (await store.tasks.get(only.id)) ?? only;
  if (only)
    throw new ToolError("TASK_SESSION_NOT_FOUND", `"${clip(name, 100)}" fits more than one task.`, {
      next: `Use the whole id: ${listIds([only, ...others])}.`,
    });
  throw new ToolError(
    "TASK_SESSION_NOT_FOUND",
    byId && byId.status !== "starting" ? `The task ${name} is finished.` : `There is no task "${clip(name, 100)}".`,
    {
      next: `${open.length > 0 ? `The open tasks: ${listIds(open)}. ` : ""}task.start makes a new one, and "none" is the main checkout.`,
    },
  );
}

/** Like `findOpenTask`, but also finds a finished task. Of several with the same slug or branch, it takes the newest. */
export async function findAnyTask(store: Store, given: string): Promise<Task> {
  return findOpenTask(store, given).catch(async (error: unknown) => {
    const finished =
      toToolError(error).code === "TASK_SESSION_NOT_FOUND" && (await store.tasks.findFinished(given.trim()));
    return finished || Promise.reject(error);
  });
}

export const elsewhereError = ({ id, elsewhere, branch }: Task): ToolError =>
  new ToolError("NOT_FOUND", `The worktree of ${id} is on the machine ${elsewhere}, and not in this clone.`, {
    next: `task.resume {"id":"${id}"} takes the task over here, from what has been pushed to ${branch}.`,
  });

export const notPushedError = ({ id, elsewhere, branch }: Task): ToolError =>
  new ToolError("CONFLICT", `The work of ${id} is only on the machine ${elsewhere}: ${branch} is not on the remote.`, {
    next: "Ask the user to have it committed and pushed there, with task.push.",
  });

/** The ref of the task's branch: the remote-tracking ref if the task is on another machine, else the local one. */
export const refOf = async (git: Git, { branch, elsewhere }: Task): Promise<string> =>
  elsewhere ? `refs/remotes/${defaultRemote(await remoteNames(git))}/${branch}` : `refs/heads/${branch}`;

/** A file that exists while a lost worktree is being recreated, so that no call works in a half-made one. */
export const restoringMarker = ({ path }: Task): string => `${path}.restoring`;

export const hasWorktree = (task: Task): boolean =>
  gitDirOf(task.path) !== undefined && !existsSync(restoringMarker(task));
