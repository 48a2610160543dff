import { type Envelope, failure } from "../system/envelope.js";
import type { ToolError } from "../system/errors.js";
import { randomHex } from "../system/hash.js";

/** The envelope for what never reached the pipeline, and so has no trace. */
export function refusal(error: ToolError): Envelope {
  return { ...failure(error), stderr: "", durationMs: 0, traceId: randomHex(), apiVersion: "1" };
}
