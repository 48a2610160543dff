import * as z from "zod";
import { ToolError } from "../../base/errors.js";
import { defineTool } from "../define.js";

export default defineTool({
  name: "call.cancel",
  description: "Stop a call of yours that answered running.",
  effect: "write",
  traits: { checkout: "none", runsPrograms: false, stopsWork: true },
  input: z.strictObject({ traceId: z.string().min(1) }),
  example: { traceId: "9b1c4f0a7e2d4c1b8a6f3e5d7c9b0a12" },
  notes: "call.wait then returns what it had gathered.",
  keywords: "abort kill interrupt stuck hanging slow command",
  run({ traceId }, { calls }) {
    if (calls.cancel(traceId)) return { cancelled: traceId };
    throw new ToolError("NOT_FOUND", "This portal is not running that call.", {
      next: "If it has ended, call.wait returns its result.",
    });
  },
});
