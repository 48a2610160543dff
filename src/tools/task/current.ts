import * as z from "zod";
import { openTasks } from "../../tasks/lookup.js";
import { changedFiles, overlapsAmong, present } from "../../tasks/status/overview.js";
import { resourcesOf } from "../../tasks/status/triage.js";
import { lastStamp } from "../../tasks/verification/evidence.js";
import { defineTool } from "../define.js";
import { ownTask } from "./own-task.js";

export default defineTool({
  name: "task.current",
  description: "Show this task's changes, verification and overlaps.",
  effect: "read",
  input: z.strictObject({}),
  example: {},
  keywords: "where am I status my work touching same files",
  async run(_input, context) {
    const { workshop } = context;
    const task = await ownTask(context);
    const [files, verification] = await Promise.all([
      changedFiles(workshop, task),
      lastStamp(workshop, task, "verify"),
    ]);
    // Finding them runs git in every open task.
    const overlaps = files.length > 0 ? await overlapsAmong(workshop, await openTasks(workshop)) : [];
    return {
      ...present(task),
      ...resourcesOf(workshop, task),
      verification,
      overlaps: overlaps.filter(({ tasks }) => tasks.includes(task.id)),
      files,
    };
  },
});
