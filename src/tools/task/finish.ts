import { gitIn } from "../../base/git/git.js";
import { fetchTargets } from "../../tasks/branches.js";
import { closeTask, refuseLoss, requireSpare, unsavedWork } from "../../tasks/life-cycle/finish.js";
import { writeReport } from "../../tasks/status/report.js";
import { howSetupRunsIn } from "../../tasks/verification/detect.js";
import { workingTree } from "../../tasks/verification/evidence.js";
import { defineTool } from "../define.js";
import { oncePerCall } from "../shown.js";
import { askGitHub, forceInput, ownTask } from "./own-task.js";

/** The task, once it is known whether its work has been merged elsewhere. */
const upToDate = oncePerCall(async (force: boolean | undefined, context) => {
  const task = await ownTask(context);
  if (force || task.mergedAt) return task;
  const [{ warnings }] = await Promise.all([askGitHub(context, [task]), fetchTargets(context.workshop, [task])]);
  for (const warning of warnings) context.log(`${warning}\n`);
  return ownTask(context);
});

export default defineTool({
  name: "task.finish",
  description: "Close this merged task, and remove its worktree.",
  effect: "write",
  input: forceInput("drop unmerged or uncommitted work, which is then kept under a recovery ref"),
  example: {},
  notes:
    "It writes the task's report, ends its processes and runs [tasks] teardown. Ignored files go with the worktree; those that a file tool wrote go to the trash.",
  keywords: "done complete end abandon discard",
  footprint: async ({ force }, context) => ({
    ...(await howSetupRunsIn(context.workshop, await ownTask(context), context.settings.tasks.teardown)),
    ...(force && { effect: "destructive", overrules: "the protection of unmerged work" }),
  }),
  timeout: 600,
  async preview({ force }, context) {
    const task = await upToDate(force, context);
    if (task.elsewhere) {
      requireSpare(task, force);
      return `Close ${task.id}, and leave its worktree and its branch on the machine ${task.elsewhere}.`;
    }
    const unsaved = await unsavedWork(context.workshop, task);
    if (!force) refuseLoss(task, unsaved);
    const tree = await workingTree(gitIn(task.path, context.signal)).catch(() => "gone");
    return [
      task.adopted
        ? `Close the task, and leave ${task.path} (tree ${tree}) and its branch in place.`
        : `Remove ${task.path} (tree ${tree}) and the branch ${task.branch}.`,
      ...unsaved.losses.map((loss) => `It has ${loss}`),
    ].join("\n\n");
  },
  async run({ force = false }, context) {
    const task = await upToDate(force, context);
    let report: string | undefined;
    const kept = await closeTask(context.workshop, task, force, async () => {
      report = (await writeReport(context.workshop, task)).artifactId;
    });
    context.leave(task.id);
    return { finished: task.id, report, ...kept };
  },
});
