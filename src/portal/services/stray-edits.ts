import type { Task } from "../../store/work.js";
import type { TaskServices } from "../../tasks/services.js";

/** Looking runs git. After this much of that, it takes no more than the share of a portal's time below. */
const MAX_BUDGET_MS = 250;
const MAX_TIME_SHARE = 0.02;

/** Looks for changes in the main checkout beside a call. Its result gives the warning, and uses it up. */
export type StrayEdits = (taskServices: TaskServices, task: Task) => Promise<(() => string | undefined) | undefined>;

export function watchStrayEdits(): StrayEdits {
  let budgetMs = MAX_BUDGET_MS;
  let lastAsked = performance.now();
  const checking = new Set<string>();
  return async (taskServices, task) => {
    const started = performance.now();
    budgetMs = Math.min(MAX_BUDGET_MS, budgetMs + (started - lastAsked) * MAX_TIME_SHARE);
    lastAsked = started;
    if (budgetMs <= 0 || checking.has(task.id)) return undefined;
    checking.add(task.id);
    try {
      const { changedInMainCheckout, warnOnce } = await import("../../tasks/worktree/main-checkout.js");
      const files = await changedInMainCheckout(taskServices, task);
      return () => (files.length > 0 ? warnOnce(taskServices, task, files) : undefined);
    } catch {
      // The task has just been finished or warned, or the call was cancelled.
      return undefined;
    } finally {
      checking.delete(task.id);
      budgetMs -= performance.now() - started;
    }
  };
}
