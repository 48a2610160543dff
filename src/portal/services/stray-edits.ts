import type { Task } from "../../store/work.js";
import { agentsByTask } from "../../tasks/agents/sessions.js";
import type { TaskServices } from "../../tasks/services.js";

/** Checking for stray edits runs git. Allow 250 ms of checks, then cap them at 2% of elapsed time. */
const MAX_BUDGET_MS = 250;
const MAX_TIME_SHARE = 0.02;

/**
 * Checks, while a call runs, whether the main checkout was edited during a task, which suggests that the agent wrote to
 * the wrong folder. Resolves to a function that returns the warning, or to undefined if the check was skipped. Each task
 * is warned only once.
 */
export type StrayEdits = (taskServices: TaskServices, task: Task) => Promise<(() => string | undefined) | undefined>;

export function watchStrayEdits(): StrayEdits {
  let budgetMs = MAX_BUDGET_MS;
  let lastAsked = performance.now();
  const checking = new Set<string>();
  return async (taskServices, task) => {
    const started = performance.now();
    budgetMs = Math.min(MAX_BUDGET_MS, budgetMs + (started - lastAsked) * MAX_TIME_SHARE);
    lastAsked = started;
    // A host with hooks is kept in its task, so whatever changes in the main checkout is someone else's work.
    if (
      budgetMs <= 0 ||
      checking.has(task.id) ||
      (agentsByTask(taskServices.stateFolder).get(task.id)?.state ?? "gone") !== "gone"
    )
      return undefined;
    checking.add(task.id);
    try {
      const { changedInMainCheckout, warnOnce } = await import("../../tasks/worktree/main-checkout.js");
      const files = await changedInMainCheckout(taskServices, task);
      return () => (files.length > 0 ? warnOnce(taskServices, task, files) : undefined);
    } catch {
      // Skip the warning: the task has just been finished or warned by another call, or this call was cancelled.
      return undefined;
    } finally {
      checking.delete(task.id);
      budgetMs -= performance.now() - started;
    }
  };
}
