import { z } from "zod";
import { ownerOf } from "../../checkpoints/history.js";
import { changesOfSteps, checkpointId, listSteps } from "../../checkpoints/journal.js";
import { findAnyTask } from "../../tasks/lookup.js";
import { defineTool } from "../define.js";
import { upToDateHistory } from "./up-to-date.js";

const MAX_FILES = 50;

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
    const steps = listSteps(history.db, owner, limit);
    const changes = changesOfSteps(history.db, steps);
    const checkpoints = steps.map(({ id, traceId, tool, startedAt }) => {
      const files = (changes.get(id) ?? []).map(({ path }) => path);
      return {
        id: checkpointId(id),
        traceId,
        tool,
        createdAt: new Date(startedAt).toISOString(),
        files: files.slice(0, MAX_FILES),
        ...(files.length > MAX_FILES && { totalFiles: files.length }),
      };
    });
    return { checkpoints };
  },
});
