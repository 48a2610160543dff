import * as z from "zod";
import { existingStream, readBranches } from "../../tasks/branches.js";
import { streamContext } from "../../tasks/status/stream-context.js";
import { defineTool } from "../define.js";

export default defineTool({
  name: "stream.context",
  description: "Show a stream's decisions, tasks, merges and overlaps.",
  effect: "read",
  traits: { checkout: "none", runsPrograms: false },
  input: z.strictObject({ name: z.string().min(1).max(100) }),
  example: { name: "billing" },
  keywords: "overview state going on conflict same files",
  async run({ name }, { taskServices }) {
    const branches = await readBranches(taskServices);
    return streamContext(taskServices, branches, existingStream(branches, name));
  },
});
