import * as z from "zod";
import { openTasks } from "../../tasks/lookup.js";
import { changedFiles, overlapsAmong, presentTask } from "../../tasks/overview.js";
import { resourcesOf } from "../../tasks/status/task-status.js";
import { lastStamp } from "../../tasks/verification/evidence.js";
import { defineTool } from "../define.js";
import { ownTask } from "../own-task.js";

export default defineTool({
  name: "task.current",
  description: "Show this task's changes, verification and overlaps.",
  effect: "read",
  traits: { checkout: "none", runsPrograms: false },
  input: z.strictObject({}),
  example: {},
  keywords: "where am I status my work touching same files",
  async run(_input, context) {
    const { taskServices } = context;
    const task = await ownTask(context);
    const [files, verification] = await Promise.all([
      changedFiles(taskServices, task),
      lastStamp(taskServices, task, "verify"),
    ]);
    // Finding overlaps runs git in every open task, so skip it if this task has changed no files.
    const overlaps = files.length > 0 ? await overlapsAmong(taskServices, await openTasks(taskServices)) : [];
    return {
      ...presentTask(task),
      ...resourcesOf(taskServices, task),
      verification,
      overlaps: overlaps.filter(({ tasks }) => tasks.includes(task.id)),
      files,
    };
  },
});
