import { join } from "node:path";
import { namesIn } from "../../base/files/paths.js";
import { registeredWorktrees } from "../../base/git/branches.js";
import { fetchBranch, readBranches } from "../branches.js";
import { mainGit, type Workshop } from "../services.js";
import { tearDown, wasFurnished } from "../worktree/setup.js";
import { isAttended, processesOf } from "../worktree/workplace.js";
import { isOwnWorktree } from "../worktree/worktrees.js";
import { ignoredWork } from "../worktree/written-files.js";
import { unsavedWork } from "./finish.js";
import { dismantle } from "./recovery.js";

/** Removes the worktrees here whose tasks another machine has finished, unless they hold work. Says what it did. */
export async function removeLeftovers(workshop: Workshop): Promise<string[]> {
  const { store, stateFolder } = workshop;
  if (!store.isShared) return [];
  const said: string[] = [];
  const [, ...linked] = await registeredWorktrees(mainGit(workshop));
  const live = await store.tasks.live();
  for (const id of namesIn(join(stateFolder, "workplaces"))) {
    const finished = await store.tasks.get(id);
    if (finished?.status !== "finished" || live.some(({ branch }) => branch === finished.branch)) continue;
    const path = linked.find(({ branch }) => branch === finished.branch)?.path;
    if (!path || isAttended(workshop, finished)) continue;
    const task = {
      ...finished,
      path,
      elsewhere: null,
      adopted: isOwnWorktree(workshop, path) ? (0 as const) : (1 as const),
    };
    await fetchBranch(workshop, await readBranches(mainGit(workshop)), task.target);
    const { losses } = await unsavedWork(workshop, task);
    const ignored = await ignoredWork(workshop, task);
    if (losses.length + ignored.length > 0) {
      said.push(
        `${id} was finished on another machine, and ${path} was kept, since it has ${losses[0] ?? `the ignored file ${ignored[0]}`}`,
      );
      continue;
    }
    await processesOf(workshop, task).stopAll();
    if (wasFurnished(workshop, task)) said.push(...(await tearDown(workshop, task)));
    await dismantle(workshop, task);
    said.push(
      `${id} was finished on another machine, so ${task.adopted ? "its ports were given back" : `${path} was removed`}.`,
    );
  }
  return said;
}
