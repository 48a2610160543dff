import { z } from "zod";
import { ownerOf } from "../../checkpoints/history.js";
import { listCheckpoints } from "../../checkpoints/listing.js";
import { findAnyTask } from "../../tasks/lookup.js";
import { defineTool } from "../define.js";
import { upToDateHistory } from "./up-to-date.js";

export default defineTool({
  name: "checkpoint.list",
  description: "List the calls that changed files, newest first. Each has a checkpoint of the files just before it.",
  effect: "read",
  traits: ({ task }) => ({ checkout: task === undefined ? "state" : "none", runsPrograms: false }),
  input: z.strictObject({
    limit: z.int().min(1).max(10_000).default(20),
    task: z.string().min(1).optional().describe("Another task than the call's own. It may be finished."),
  }),
  example: { limit: 10 },
  keywords: "history timeline snapshots undo points what changed earlier versions",
  async run({ limit, task }, context) {
    const history = await upToDateHistory(context);
    const owner = task === undefined ? ownerOf(context) : (await findAnyTask(context.store, task)).id;
    return { checkpoints: listCheckpoints(history.db, owner, limit) };
  },
});
