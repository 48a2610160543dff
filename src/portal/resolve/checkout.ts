import { existsSync } from "node:fs";
import { ToolError, toToolError } from "../../base/errors.js";
import type { Checkout } from "../../base/files/paths.js";
import type { JsonObject } from "../../base/formats/json.js";
import { readTypedFile } from "../../base/formats/typed-file.js";
import { locateRepository, type Repository } from "../../base/git/repository.js";
import type { ToolEntry } from "../../catalog/entry.js";
import type { Task } from "../../store/work.js";
import { findOpenTask, hasWorktree, listIds, openTasks, refuseElsewhere } from "../../tasks/lookup.js";
import type { Services } from "../context/services.js";
import { IN_A_CHECKOUT, WITH_A_WORKTREE } from "../traits.js";

/** Whether an agent that has a task must name it. What is not in a checkout can still belong to one. */
export const belongsToCheckout = (entry: ToolEntry, input: JsonObject): boolean =>
  touchesFiles(entry, input) || (entry.category === "process" && input.all !== true);

export const needsWorktree = (entry: ToolEntry, input: JsonObject): boolean =>
  touchesFiles(entry, input) || WITH_A_WORKTREE.has(entry.name);

function touchesFiles({ binding, category, name }: ToolEntry, input: JsonObject): boolean {
  return (
    binding.kind !== "builtin" || IN_A_CHECKOUT.has(category) || (name === "artifact.save" && input.path !== undefined)
  );
}

/** The task that another machine has taken over, where the portal was started in the worktree that it left behind. */
function movedAwayFrom({ git }: Repository, open: Task[]): Task | undefined {
  const others = open.filter(({ elsewhere }) => elsewhere);
  const head = git && others.length > 0 ? readTypedFile(git.dir, "HEAD", [])?.trim() : undefined;
  return others.find(({ branch }) => head === `ref: refs/heads/${branch}`);
}

async function taskFor({ repository, store }: Services, taskSession: string | undefined): Promise<Task | undefined> {
  if (taskSession === "none") return undefined;
  // While the store is out of order, reads go on where they did. A change is refused when it is to be recorded.
  if (taskSession)
    return findOpenTask(store, taskSession).catch(
      (error: unknown) =>
        (toToolError(error).code === "UNAVAILABLE" && store.tasks.lastSeen(taskSession)) || Promise.reject(error),
    );
  if (repository.git?.dir === repository.git?.commonDir) return undefined;
  const open = await openTasks({ store }).catch(() => []);
  return open.find(({ path }) => path === repository.root) ?? movedAwayFrom(repository, open);
}

/** Where a call works: its task's worktree, the main checkout for "none", and else where the portal was started. */
export async function pickCheckout(
  services: Services,
  taskSession: string | undefined,
): Promise<{ checkout: Checkout; task: Task | undefined }> {
  const { repository, stateFolder } = services;
  const task = await taskFor(services, taskSession);
  const root = task?.path ?? (taskSession === "none" ? repository.main : repository.root);
  const { git } = task && existsSync(root) ? locateRepository(root) : repository;
  return { checkout: { root, gitDirs: git ? [git.dir, git.commonDir] : [], stateFolder }, task };
}

export function requireWorktree(task: Task | undefined): void {
  if (!task || hasWorktree(task)) return;
  if (task.elsewhere) throw refuseElsewhere(task);
  throw new ToolError("NOT_FOUND", `The worktree of ${task.id} is gone, or git no longer finds it.`, {
    next: "task.resume brings it back, and task.finish closes the task.",
  });
}

/** An agent that has a task and forgets to name it must not edit the person's checkout instead. */
export async function requireNamedTask(
  { store }: Services,
  entered: Set<string>,
  implied: Task | undefined,
): Promise<void> {
  if ([...entered].every((id) => id === implied?.id)) return;
  const own = (await openTasks({ store })).filter(({ id }) => entered.has(id));
  const [message, next] =
    own.length > 0
      ? [
          `You have a task, and this call names none: ${listIds(own)}.`,
          `Pass taskSession beside input, such as "${own.at(-1)?.id}"`,
        ]
      : [
          `Your task ${[...entered].join(", ")} was finished elsewhere, and this call names no other.`,
          "task.start a new one",
        ];
  throw new ToolError("TASK_SESSION_REQUIRED", message, {
    next: `${next}; or pass "none" for the main checkout.`,
    data: { tasks: own.map(({ id }) => id) },
  });
}
