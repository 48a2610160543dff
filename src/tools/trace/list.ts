import * as z from "zod";
import { clip } from "../../base/text.js";
import { defineTool } from "../define.js";
import { findTrace, summarize } from "./lookup.js";

export default defineTool({
  name: "trace.list",
  description: "List what agents have done: their past calls, newest first.",
  effect: "read",
  traits: { checkout: "none", runsPrograms: false },
  input: z.strictObject({
    tool: z.string().optional().describe("A name, or a start of one followed by *."),
    status: z.enum(["ok", "error", "running", "interrupted", "approval_required"]).optional(),
    before: z.string().min(1).optional().describe("The id of a trace; only older ones are listed."),
    limit: z.int().min(1).max(1000).default(20),
  }),
  example: { tool: "fs.*", status: "error" },
  keywords: "audit activity history what happened did failed recent",
  async run({ before, limit, ...filter }, { store, task, traceId }) {
    const found = await store.traces.list({
      ...filter,
      limit: limit + 1,
      task: task ?? undefined,
      before: before ? await findTrace(before, store) : undefined,
    });
    // Leave out this call's own trace, which is already stored if the call has been slow.
    const traces = found.filter(({ id }) => id !== traceId).slice(0, limit);
    return { traces: traces.map((trace) => ({ ...summarize(trace), input: clip(trace.input, 100) })) };
  },
});
