import { join } from "node:path";
import { namesIn } from "../../base/files/paths.js";
import { registeredWorktrees } from "../../base/git/branches.js";
import type { Task } from "../../store/work.js";
import { fetchBranch, readBranches } from "../branches.js";
import { mainGit, type TaskServices } from "../services.js";
import { setupHasStarted, tearDown } from "../worktree/setup.js";
import { isInUse, processesOf } from "../worktree/workplace.js";
import { isOwnWorktree } from "../worktree/worktrees.js";
import { describeTrash, trashWhatIsLeft, unsavedWork } from "./finish.js";
import { removeTask } from "./recovery.js";

/** Removes local worktrees whose tasks another machine has finished, unless they hold work. Returns messages. */
export async function removeLeftovers(services: TaskServices): Promise<string[]> {
  const { store, stateFolder } = services;
  if (!store.isShared) return [];
  const messages: string[] = [];
  const [, ...linked] = await registeredWorktrees(mainGit(services));
  const live = await store.tasks.live();
  for (const id of namesIn(join(stateFolder, "workplaces"))) {
    const finished = await store.tasks.get(id);
    if (finished?.status !== "finished" || live.some(({ branch }) => branch === finished.branch)) continue;
    const path = linked.find(({ branch }) => branch === finished.branch)?.path;
    if (!path || isInUse(services, finished)) continue;
    const task: Task = { ...finished, path, elsewhere: null, adopted: isOwnWorktree(services, path) ? 0 : 1 };
    await fetchBranch(services, await readBranches(services), task.target);
    const { losses } = await unsavedWork(services, task);
    if (losses.length > 0) {
      messages.push(`${id} was finished on another machine, and ${path} was kept, since it has ${losses[0]}`);
      continue;
    }
    await processesOf(services, task).stopAll();
    if (setupHasStarted(services, task)) messages.push(...(await tearDown(services, task)));
    if (!task.adopted) messages.push(...describeTrash(await trashWhatIsLeft(services, task, "HEAD")));
    await removeTask(services, task);
    messages.push(
      `${id} was finished on another machine, so ${task.adopted ? "its ports were given back" : `${path} was removed`}.`,
    );
  }
  return messages;
}
