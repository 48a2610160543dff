import * as z from "zod";
import { diffChanges } from "../../base/git/diff.js";
import { gitIn } from "../../base/git/git.js";
import { MAX_TIMEOUT_SECONDS } from "../../catalog/entry.js";
import { withoutSecretDiffs } from "../../policy/secrets/secret-output.js";
import { resumeTask } from "../../tasks/life-cycle/resume.js";
import { findOpenTask } from "../../tasks/lookup.js";
import { forkPoint, presentNote, presentTask } from "../../tasks/overview.js";
import { resourcesOf } from "../../tasks/status/task-status.js";
import { stepsFootprint } from "../../tasks/verification/detect.js";
import { lastStamp } from "../../tasks/verification/evidence.js";
import { defineTool } from "../define.js";
import { ownTask } from "../own-task.js";
import { sandboxInput } from "../sandbox-input.js";

export default defineTool({
  name: "task.resume",
  description: "Carry on with an open task: get its goal, notes, diff and last verification.",
  effect: "write",
  traits: { managesTasks: true, checkout: "none", checksOutFiles: true, textIsOneField: true },
  input: z.strictObject({
    id: z.string().optional().describe("The task's id, slug or branch; by default, the call's taskSession."),
    ...sandboxInput,
  }),
  example: { id: "tsk_1f0c9a2b7d3e" },
  notes:
    "A worktree that was deleted is made again from the task's branch, and a setup that has never passed runs. A task on another machine is taken over, from its pushed branch.",
  keywords: "continue pick up take over earlier work left off",
  timeout: MAX_TIMEOUT_SECONDS,
  plan: ({ id }, context) => (id ? findOpenTask(context.store, id) : ownTask(context)),
  footprint: (task, { settings }) => stepsFootprint(settings.tasks.setup, task.path),
  async run(named, context) {
    const { taskServices, store, signal } = context;
    const { task, warnings } = await resumeTask(taskServices, named);
    context.enter(task.id);
    const [notes, verification, diff] = await Promise.all([
      store.notes.list([{ scope: "task", subject: task.id }]),
      lastStamp(taskServices, task, "verify"),
      diffChanges(gitIn(task.path, signal), { ref: await forkPoint(taskServices, task), pathspecs: [] }),
    ]);
    return {
      ...presentTask(task),
      ...resourcesOf(taskServices, task),
      notes: notes.map(presentNote),
      verification,
      ...(warnings.length > 0 && { warnings }),
      text: withoutSecretDiffs(diff.text),
    };
  },
});
