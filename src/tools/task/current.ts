import * as z from "zod";
import { openTasks } from "../../tasks/lookup.js";
import { presentTask } from "../../tasks/overview.js";
import { gitFactsOf, readRefs } from "../../tasks/status/git-facts.js";
import { changedFiles, overlapsAmong, tasksThatMayHaveChanged } from "../../tasks/status/overlaps.js";
import { resourcesOf } from "../../tasks/status/task-status.js";
import { presentStamp } from "../../tasks/verification/evidence.js";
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
    const [refs, open, stamp] = await Promise.all([
      readRefs(taskServices, [task]),
      openTasks(taskServices),
      context.store.stamps.latest({ kind: "verify", task: task.id }),
    ]);
    const facts = await gitFactsOf(taskServices, task, refs);
    const files = changedFiles(facts);
    const others = files.length > 0 ? open.filter(({ id }) => id !== task.id) : [];
    const touching = await tasksThatMayHaveChanged(taskServices, others, files);
    const involved = open.filter((each) => each.id === task.id || touching.includes(each));
    const overlaps = await overlapsAmong(taskServices, involved, new Map([[task.id, facts]]));
    return {
      ...presentTask(task),
      ...resourcesOf(taskServices, task),
      verification: stamp ? await presentStamp(taskServices, stamp, facts.tree) : null,
      overlaps: overlaps.filter(({ tasks }) => tasks.includes(task.id)),
      files,
    };
  },
});
