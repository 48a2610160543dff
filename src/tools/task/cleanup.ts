import { ToolError } from "../../base/errors.js";
import { lazy } from "../../base/waiting.js";
import { MAX_TIMEOUT_SECONDS } from "../../catalog/entry.js";
import type { Task } from "../../store/work.js";
import { fetchTargets } from "../../tasks/branches.js";
import { type Closed, closeTask, describeTrash } from "../../tasks/life-cycle/finish.js";
import { removeLeftovers } from "../../tasks/life-cycle/leftovers.js";
import { hasLanded, recover } from "../../tasks/life-cycle/recovery.js";
import { openTasks } from "../../tasks/lookup.js";
import type { TaskServices } from "../../tasks/services.js";
import { writeReport } from "../../tasks/status/report.js";
import { stepsFootprint } from "../../tasks/verification/detect.js";
import { removeSpareWorktrees } from "../../tasks/worktree/spare.js";
import { isInUse } from "../../tasks/worktree/workplace.js";
import { defineTool } from "../define.js";
import type { CheckoutContext } from "../tool-context.js";
import finish, { planFinish } from "./finish.js";
import { refreshPulls } from "./refresh-pulls.js";

/**
 * Closes a task whose work has been merged. Returns undefined and keeps the task if it is on another machine, has a
 * host running in it, is not merged, or has new work since the merge.
 */
async function removeIfMerged(taskServices: TaskServices, task: Task): Promise<Closed | undefined> {
  if (task.elsewhere || isInUse(taskServices, task) || !(await hasLanded(taskServices, task))) return undefined;
  return closeTask(taskServices, task, false, () => writeReport(taskServices, task)).catch((error: unknown) => {
    if (error instanceof ToolError && error.code === "CONFLICT") return undefined;
    throw error;
  });
}

/** Lists the open tasks, after asking GitHub and the remote which of them have been merged. */
async function refreshOpenTasks(context: CheckoutContext) {
  const { warnings } = await refreshPulls(context, await openTasks(context.taskServices));
  const open = await openTasks(context.taskServices);
  return { open, warnings: [...warnings, ...(await fetchTargets(context.taskServices, open))] };
}

async function removeLanded(taskServices: TaskServices, { open, warnings }: { open: Task[]; warnings: string[] }) {
  const removed: string[] = [];
  const kept: string[] = [];
  for (const task of open) {
    const closed = await removeIfMerged(taskServices, task);
    (closed ? removed : kept).push(task.id);
    const trashed = describeTrash(closed ?? {});
    const left = closed?.kept ? [`Its worktree was adopted, so it is still at ${closed.kept}.`] : [];
    warnings.push(...[...(closed?.warnings ?? []), ...trashed, ...left].map((text) => `${task.id}: ${text}`));
  }
  warnings.push(...(await removeLeftovers(taskServices)));
  return { removed, kept, ...(warnings.length > 0 && { warnings }) };
}

export default defineTool({
  name: "task.cleanup",
  description: "Remove every task that is merged and clean; with a taskSession, finish that one.",
  effect: "write",
  traits: { managesTasks: true, checkout: "none", checksOutFiles: true },
  input: finish.input,
  example: {},
  notes: "It also completes or undoes what a killed portal left half done. force needs a taskSession.",
  keywords: "prune stale old worktrees tidy free disk",
  timeout: MAX_TIMEOUT_SECONDS,
  // With a task or `force`, this tool acts as task.finish on `one` task. Otherwise it goes through `all` open tasks.
  plan: async (input, context) => ({
    one: context.task || input.force ? await planFinish(input, context) : undefined,
    all: lazy(() => refreshOpenTasks(context)),
  }),
  footprint: ({ one }, context) =>
    (one && finish.footprint?.(one, context)) || stepsFootprint(context.settings.tasks.teardown, context.mainCheckout),
  async preview({ one, all }, context) {
    if (one) return (await finish.preview?.(one, context)) ?? "";
    const { open } = await all();
    const landed = await Promise.all(
      open.map(async (task) => (!task.elsewhere && (await hasLanded(context.taskServices, task)) ? task.id : [])),
    );
    return `Remove those that have no new work: ${landed.flat().join(", ") || "none"}.`;
  },
  async run({ one, all }, context) {
    await recover(context.taskServices);
    if (one) return finish.run(one, context);
    const outcome = await removeLanded(context.taskServices, await all());
    for (const id of outcome.removed) context.leave(id);
    if ((await openTasks(context.taskServices)).length === 0) await removeSpareWorktrees(context.taskServices);
    return outcome;
  },
});
