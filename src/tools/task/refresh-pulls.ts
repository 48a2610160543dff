import type { Task } from "../../store/work.js";
import type { CheckoutContext } from "../tool-context.js";

/** Asks GitHub for the state of the tasks' pull requests. The GitHub code is loaded only when this is called. */
export const refreshPulls = async (context: CheckoutContext, tasks: Task[], options?: { mergeStatus: boolean }) =>
  (await import("./pull-requests/following.js")).syncPullStates(context, tasks, options);
