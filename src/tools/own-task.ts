import { ToolError } from "../base/errors.js";
import type { Task } from "../store/work.js";
import { listIds, openTasks } from "../tasks/lookup.js";
import type { CheckoutContext } from "./tool-context.js";

/** Returns the task that the call runs in, or throws an error that says how to name one. */
export async function ownTask({ task, taskServices }: CheckoutContext): Promise<Task> {
  const found = task && (await taskServices.store.tasks.get(task));
  if (found) return found;
  const open = await openTasks(taskServices);
  throw new ToolError("TASK_SESSION_REQUIRED", "This tool acts on a task, and the call names none.", {
    next: open.length > 0 ? `Pass taskSession beside input: ${listIds(open)}.` : "Start one with task.start.",
  });
}
