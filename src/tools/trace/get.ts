import * as z from "zod";
import { tryParseJson } from "../../base/formats/json.js";
import { defineTool } from "../define.js";
import { findTrace, summarize } from "./lookup.js";

const MAX_CHILDREN = 1000;

export default defineTool({
  name: "trace.get",
  description: "Show the record of one past call: its caller, input, outcome and duration.",
  effect: "read",
  traits: { checkout: "none", runsPrograms: false },
  input: z.strictObject({ id: z.string().min(1).describe("A traceId, or a start of it that fits one trace.") }),
  example: { id: "9b1c4f0a7e2d" },
  keywords: "details inspect why failed error audit",
  async run({ id }, { store }) {
    const trace = await findTrace(id, store);
    const { effect, caller, input, result, errorMessage, artifactId, artifacts, output, approvedBy } = trace;
    const children = (await store.traces.list({ parent: trace.id, limit: MAX_CHILDREN })).toReversed().map(summarize);
    return {
      ...summarize(trace),
      effect,
      caller,
      input: tryParseJson(input),
      ...(result && { result: tryParseJson(result) }),
      ...(errorMessage && { errorMessage }),
      ...(approvedBy && { approvals: approvedBy.split(" ") }),
      ...(artifactId && { artifactId }),
      ...(artifacts.length > 0 && { artifacts }),
      ...(children.length > 0 && { children }),
      ...(output && { text: output }),
    };
  },
});
