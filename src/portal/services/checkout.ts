import { existsSync } from "node:fs";
import { toToolError } from "../../base/errors.js";
import { readTypedFile } from "../../base/formats/typed-file.js";
import { locateRepository, type Repository } from "../../base/git/repository.js";
import type { Task } from "../../store/work.js";
import { findOpenTask, openTasks } from "../../tasks/lookup.js";
import type { Services } from "./services.js";

/** The task that another machine has taken over, where the portal was started in the worktree that it left behind. */
function takenOverTask({ git }: Repository, open: Task[]): Task | undefined {
  const others = open.filter(({ elsewhere }) => elsewhere);
  const head = git && others.length > 0 ? readTypedFile(git.dir, "HEAD", [])?.trim() : undefined;
  return others.find(({ branch }) => head === `ref: refs/heads/${branch}`);
}

async function taskFor({ repository, store }: Services, taskSession: string | undefined): Promise<Task | undefined> {
  if (taskSession === "none") return undefined;
  // While the store is out of order, reads go on where they did. A change is refused when it is to be recorded.
  if (taskSession)
    return findOpenTask(store, taskSession).catch((error: unknown) => {
      const cached = toToolError(error).code === "UNAVAILABLE" && store.tasks.lastSeen(taskSession);
      return cached || Promise.reject(error);
    });
  if (repository.git?.dir === repository.git?.commonDir) return undefined;
  const open = await openTasks({ store }).catch(() => []);
  return open.find(({ path }) => path === repository.root) ?? takenOverTask(repository, open);
}

/** Where a call works: its task's worktree, the main checkout for "none", and else where the portal was started. */
export async function pickCheckout(services: Services, taskSession: string | undefined) {
  const { repository, stateFolder } = services;
  const task = await taskFor(services, taskSession);
  const root = task?.path ?? (taskSession === "none" ? repository.main : repository.root);
  const { git } = task && existsSync(root) ? locateRepository(root) : repository;
  return { checkout: { root, gitDirs: git ? [git.dir, git.commonDir] : [], stateFolder }, task };
}
