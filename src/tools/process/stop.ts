import * as z from "zod";
import { presentProcess } from "../../tasks/processes/processes.js";
import { processesOf } from "../../tasks/worktree/workplace.js";
import { defineTool } from "../define.js";
import { nameInput } from "./named.js";

export default defineTool({
  name: "process.stop",
  description: "Stop a background process, and all that it started.",
  effect: "write",
  traits: { checkout: "state", runsPrograms: false, stopsWork: true },
  input: z.strictObject({ name: nameInput }),
  example: { name: "web" },
  notes: "It gets SIGTERM, and SIGKILL 5 s later. Its log stays until the name is used again.",
  keywords: "kill shut down dev server watcher restart free port",
  async run({ name }, { taskServices, workplace }) {
    const processes = processesOf(taskServices, workplace);
    await processes.stop(processes.get(name));
    return presentProcess(processes.get(name));
  },
});
