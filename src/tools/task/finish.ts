import { gitIn } from "../../base/git/git.js";
import { clip } from "../../base/text.js";
import { lazy } from "../../base/waiting.js";
import { fetchTargets } from "../../tasks/branches.js";
import { closeTask, refuseLoss, requireMergedOrForced, unsavedWork } from "../../tasks/life-cycle/finish.js";
import { recoveryRef } from "../../tasks/life-cycle/recovery.js";
import { writeReport } from "../../tasks/status/report.js";
import { stepsFootprint } from "../../tasks/verification/detect.js";
import { workingTree } from "../../tasks/verification/evidence.js";
import { defineTool } from "../define.js";
import { ownTask } from "../own-task.js";
import type { CheckoutContext } from "../tool-context.js";
import { forceInput } from "./force-input.js";
import { refreshPulls } from "./refresh-pulls.js";

export async function planFinish({ force = false }: { force?: boolean | undefined }, context: CheckoutContext) {
  const task = await ownTask(context);
  // Reloads the task after checking whether it was merged on the remote. This is lazy because it uses the network,
  // which must wait until policy has decided.
  const refreshed = lazy(async () => {
    if (force || task.mergedAt) return task;
    const [{ warnings }] = await Promise.all([
      refreshPulls(context, [task]),
      fetchTargets(context.taskServices, [task]),
    ]);
    for (const warning of warnings) context.log(`${warning}\n`);
    return ownTask(context);
  });
  return { task, force, refreshed };
}

export default defineTool({
  name: "task.finish",
  description: "Close this merged task, and remove its worktree.",
  effect: "write",
  traits: { managesTasks: true, checkout: "none", checksOutFiles: true },
  input: forceInput("drop unmerged or uncommitted work, which is then kept under a recovery ref"),
  example: {},
  notes:
    "It writes the task's report, ends its processes and runs [tasks] teardown. Ignored files that exist nowhere else go to the trash.",
  keywords: "done complete end abandon discard",
  plan: planFinish,
  footprint: ({ task, force }, { settings }) => ({
    ...stepsFootprint(settings.tasks.teardown, task.path),
    ...(force && {
      effect: "destructive",
      because: "it takes work out of the task, and only a recovery ref keeps that",
      overrules: "the protection of unmerged work",
    }),
  }),
  timeout: 600,
  async preview({ force, refreshed }, context) {
    const task = await refreshed();
    if (task.elsewhere) {
      requireMergedOrForced(task, force);
      return `Close ${task.id}, and leave its worktree and its branch on the machine ${task.elsewhere}.`;
    }
    const unsaved = await unsavedWork(context.taskServices, task);
    if (!force) refuseLoss(task, unsaved);
    const tree = await workingTree(gitIn(task.path, context.signal)).catch(() => "gone");
    const text = [
      task.adopted
        ? `Close the task, and leave ${task.path} (tree ${tree}) and its branch in place.`
        : `Remove ${task.path} (tree ${tree}) and the branch ${task.branch}.`,
      ...unsaved.losses.map((loss) => `It has ${loss}`),
      ...(unsaved.losses.length > 0 ? [`That work is kept. To get it back: git branch NAME ${recoveryRef(task)}`] : []),
    ].join("\n\n");
    return { title: `${unsaved.losses.length > 0 ? "Discard" : "Close"} the task '${clip(task.title, 150)}'?`, text };
  },
  async run({ force, refreshed }, context) {
    const task = await refreshed();
    let report: string | undefined;
    const kept = await closeTask(context.taskServices, task, force, async () => {
      report = (await writeReport(context.taskServices, task)).artifactId;
    });
    context.leave(task.id);
    return { finished: task.id, report, ...kept };
  },
});
