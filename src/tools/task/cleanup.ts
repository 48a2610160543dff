import { ToolError } from "../../base/errors.js";
import { LONGEST_TIMEOUT_SECONDS } from "../../catalog/entry.js";
import type { Task } from "../../store/work.js";
import { fetchTargets } from "../../tasks/branches.js";
import { type Closed, closeTask } from "../../tasks/life-cycle/finish.js";
import { removeLeftovers } from "../../tasks/life-cycle/leftovers.js";
import { hasLanded, recover } from "../../tasks/life-cycle/recovery.js";
import { openTasks } from "../../tasks/lookup.js";
import type { Workshop } from "../../tasks/services.js";
import { writeReport } from "../../tasks/status/report.js";
import { howSetupRuns } from "../../tasks/verification/detect.js";
import { isAttended } from "../../tasks/worktree/workplace.js";
import type { BuiltinContext } from "../context.js";
import { defineTool } from "../define.js";
import { oncePerCall } from "../shown.js";
import finish from "./finish.js";
import { askGitHub } from "./own-task.js";

/** Undefined where it stays: it is another machine's, a host is running in it, its work has not landed, or it has gained more since. */
async function removeIfSpare(workshop: Workshop, task: Task): Promise<Closed | undefined> {
  if (task.elsewhere || isAttended(workshop, task) || !(await hasLanded(workshop, task))) return undefined;
  return closeTask(workshop, task, false, () => writeReport(workshop, task)).catch((error: unknown) => {
    if (error instanceof ToolError && error.code === "CONFLICT") return undefined;
    throw error;
  });
}

/** The open tasks, once it is known which have been merged elsewhere. */
const survey = oncePerCall(async (_input: undefined, context) => {
  const { warnings } = await askGitHub(context, await openTasks(context.workshop));
  const open = await openTasks(context.workshop);
  return { open, warnings: [...warnings, ...(await fetchTargets(context.workshop, open))] };
});

async function removeLanded(context: BuiltinContext) {
  const { workshop } = context;
  const { open, warnings } = await survey(undefined, context);
  const removed: string[] = [];
  const kept: string[] = [];
  for (const task of open) {
    const closed = await removeIfSpare(workshop, task);
    (closed ? removed : kept).push(task.id);
    const trashed = closed?.trashed?.map(({ path, id }) => `${path}, which git ignores, is in the trash as ${id}.`);
    const left = closed?.kept ? [`Its worktree was adopted, so it is still at ${closed.kept}.`] : [];
    warnings.push(...[...(closed?.warnings ?? []), ...(trashed ?? []), ...left].map((text) => `${task.id}: ${text}`));
  }
  warnings.push(...(await removeLeftovers(workshop)));
  return { removed, kept, ...(warnings.length > 0 && { warnings }) };
}

export default defineTool({
  name: "task.cleanup",
  description: "Remove every task that is merged and clean; with a taskSession, finish that one.",
  effect: "write",
  input: finish.input,
  example: {},
  notes: "It also completes or undoes what a killed portal left half done. force needs a taskSession.",
  keywords: "prune stale old worktrees tidy free disk",
  timeout: LONGEST_TIMEOUT_SECONDS,
  footprint: (input, context) => (context.task && finish.footprint?.(input, context)) || howSetupRuns(context.settings),
  async preview(input, context) {
    if (context.task || input.force) return (await finish.preview?.(input, context)) ?? "";
    const { open } = await survey(undefined, context);
    const landed = await Promise.all(
      open.map(async (task) => (!task.elsewhere && (await hasLanded(context.workshop, task)) ? task.id : [])),
    );
    return `Remove those that have no new work: ${landed.flat().join(", ") || "none"}.`;
  },
  async run(input, context) {
    await recover(context.workshop);
    if (context.task || input.force) return finish.run(input, context);
    const outcome = await removeLanded(context);
    for (const id of outcome.removed) context.leave(id);
    return outcome;
  },
});
