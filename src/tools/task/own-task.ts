import * as z from "zod";
import { ToolError } from "../../base/errors.js";
import { gitIn } from "../../base/git/git.js";
import type { Task } from "../../store/work.js";
import { listIds, openTasks } from "../../tasks/lookup.js";
import { forkPoint } from "../../tasks/status/overview.js";
import type { BuiltinContext } from "../context.js";

export const forceInput = (does: string) =>
  z.strictObject({ force: z.boolean().optional().describe(`Asks the user to let it ${does}.`) });

/** The task of this call. */
export async function ownTask({ task, workshop }: BuiltinContext): Promise<Task> {
  const found = task && (await workshop.store.tasks.get(task));
  if (found) return found;
  const open = await openTasks(workshop);
  throw new ToolError("TASK_SESSION_REQUIRED", "This tool acts on a task, and the call names none.", {
    next: open.length > 0 ? `Pass taskSession beside input: ${listIds(open)}.` : "Start one with task.start.",
  });
}

/** The commits and files that pushing or merging `head` delivers. */
export async function describeDelivery(
  { workshop, signal }: BuiltinContext,
  task: Task,
  head: string,
): Promise<string> {
  const git = gitIn(task.path, signal);
  const from = await forkPoint(workshop, task, { withParent: true });
  const [log, files] = await Promise.all([
    git.output(["log", "--format=%h %s", `${from}..${head}`]),
    git.output(["diff", "--stat=120", "--no-color", from, head]),
  ]);
  return `${log || "No new commits.\n"}\n${files}`.trimEnd();
}

/** Learns how the pull requests of those tasks stand. GitHub's code loads only now. */
export const askGitHub = async (context: BuiltinContext, tasks: Task[], options?: { standing: boolean }) =>
  (await import("../pull-requests/following.js")).followPulls(context, tasks, options);
