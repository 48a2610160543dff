import type { Task } from "../../store/work.js";
import type { CheckoutContext } from "../context.js";

/** Learns how the pull requests of those tasks stand. GitHub's code loads only now. */
export const refreshPulls = async (context: CheckoutContext, tasks: Task[], options?: { mergeStatus: boolean }) =>
  (await import("./pull-requests/following.js")).syncPullStates(context, tasks, options);
