import * as z from "zod";
import { openTasks } from "../../tasks/lookup.js";
import { presentProcess } from "../../tasks/processes/processes.js";
import { processesOf } from "../../tasks/worktree/workplace.js";
import { defineTool } from "../define.js";

export default defineTool({
  name: "process.list",
  description: "List the background processes, with their addresses.",
  effect: "read",
  input: z.strictObject({ all: z.boolean().optional().describe("Also those of the other tasks.") }),
  example: {},
  keywords: "which dev servers watchers are running url port",
  async run({ all }, { workshop, place }) {
    const others = all ? (await openTasks(workshop)).filter(({ id }) => id !== place.id) : [];
    const processes = [place, ...others].flatMap((each) =>
      processesOf(workshop, each)
        .list()
        .map((found) => ({ ...presentProcess(found), ...(all && { taskSession: each.id ?? "none" }) })),
    );
    return { processes };
  },
});
