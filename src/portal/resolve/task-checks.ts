import { ToolError } from "../../base/errors.js";
import type { Store } from "../../store/records.js";
import type { Task } from "../../store/work.js";
import { elsewhereError, hasWorktree, listIds, openTasks } from "../../tasks/lookup.js";

/** Throws if the task has no worktree on this machine. */
export function requireWorktree(task: Task | undefined): void {
  if (!task || hasWorktree(task)) return;
  if (task.elsewhere) throw elsewhereError(task);
  throw new ToolError("NOT_FOUND", `The worktree of ${task.id} is gone, or git no longer finds it.`, {
    next: "task.resume brings it back, and task.finish closes the task.",
  });
}

/**
 * Throws if the caller has entered a task and this call names none, so that a forgetful agent cannot edit the person's
 * checkout. `implied` is the task whose worktree the portal was started in, which needs no naming.
 */
export async function requireNamedTask(store: Store, entered: Set<string>, implied: string | null): Promise<void> {
  if ([...entered].every((id) => id === implied)) return;
  const own = (await openTasks({ store })).filter(({ id }) => entered.has(id));
  const message =
    own.length > 0
      ? `You have a task, and this call names none: ${listIds(own)}.`
      : `Your task ${[...entered].join(", ")} was finished elsewhere, and this call names no other.`;
  const next = own.length > 0 ? `Pass taskSession beside input, such as "${own.at(-1)?.id}"` : "task.start a new one";
  throw new ToolError("TASK_SESSION_REQUIRED", message, {
    next: `${next}; or pass "none" for the main checkout.`,
    data: { tasks: own.map(({ id }) => id) },
  });
}
