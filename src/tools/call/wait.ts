import * as z from "zod";
import { MAX_TIMEOUT_SECONDS } from "../../catalog/entry.js";
import { defineTool } from "../define.js";

export default defineTool({
  name: "call.wait",
  description: "Wait for a call that answered running, and get its result.",
  effect: "read",
  traits: { checkout: "none", runsPrograms: false, waitsLong: true },
  input: z.strictObject({ traceId: z.string().min(1) }),
  example: { traceId: "9b1c4f0a7e2d4c1b8a6f3e5d7c9b0a12" },
  notes: "It may answer running again. The result is kept for a day, also across a restart of the portal.",
  keywords: "poll slow long command still finish pending done yet ready",
  timeout: MAX_TIMEOUT_SECONDS,
  run: ({ traceId }, { calls }) => calls.waitFor(traceId),
});
