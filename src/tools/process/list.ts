import * as z from "zod";
import { openTasks } from "../../tasks/lookup.js";
import { presentProcess } from "../../tasks/processes/processes.js";
import { processesOf } from "../../tasks/worktree/workplace.js";
import { defineTool } from "../define.js";

export default defineTool({
  name: "process.list",
  description: "List the background processes, with their addresses.",
  effect: "read",
  traits: ({ all }) => ({ checkout: all === true ? "none" : "state", runsPrograms: false }),
  input: z.strictObject({ all: z.boolean().optional().describe("Also those of the other tasks.") }),
  example: {},
  keywords: "which dev servers watchers are running url port",
  async run({ all }, { taskServices, workplace }) {
    const others = all ? (await openTasks(taskServices)).filter(({ id }) => id !== workplace.id) : [];
    const processes = [workplace, ...others].flatMap((each) =>
      processesOf(taskServices, each)
        .list()
        .map((found) => ({ ...presentProcess(found), ...(all && { taskSession: each.id ?? "none" }) })),
    );
    return { processes };
  },
});
