import { existsSync } from "node:fs";
import { toToolError } from "../../base/errors.js";
import { branchOf } from "../../base/git/main-checkout.js";
import { locateRepository, type Repository } from "../../base/git/repository.js";
import type { Task } from "../../store/work.js";
import { findOpenTask, openTasks } from "../../tasks/lookup.js";
import type { Services } from "./services.js";

/** If the portal was started in a worktree whose task another machine has taken over, returns that task. */
function takenOverTask({ git }: Repository, open: Task[]): Task | undefined {
  const others = open.filter(({ elsewhere }) => elsewhere);
  const head = git && others.length > 0 ? branchOf(git.dir) : undefined;
  return others.find(({ branch }) => head === branch);
}

async function taskFor({ repository, store }: Services, taskSession: string | undefined): Promise<Task | undefined> {
  if (taskSession === "none") return undefined;
  // If the store is unavailable, use the task as last seen, so that reads still work. Writes fail later, when their
  // trace cannot be stored.
  if (taskSession)
    return findOpenTask(store, taskSession).catch((error: unknown) => {
      const cached = toToolError(error).code === "UNAVAILABLE" && store.tasks.lastSeen(taskSession);
      return cached || Promise.reject(error);
    });
  // Only a linked worktree can belong to a task, and only there do these two folders differ.
  if (repository.git?.dir === repository.git?.commonDir) return undefined;
  const open = await openTasks({ store }).catch(() => []);
  return open.find(({ path }) => path === repository.root) ?? takenOverTask(repository, open);
}

/** Picks the checkout: the named task's worktree, the main checkout for "none", or else where the portal started. */
export async function pickCheckout(services: Services, taskSession: string | undefined) {
  const { repository, stateFolder } = services;
  const task = await taskFor(services, taskSession);
  const root = task?.path ?? (taskSession === "none" ? repository.main : repository.root);
  const { git } = task && existsSync(root) ? locateRepository(root) : repository;
  return { checkout: { root, gitDirs: git ? [git.dir, git.commonDir] : [], stateFolder }, task };
}
