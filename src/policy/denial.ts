import { ToolError } from "../base/errors.js";
import type { Approval } from "../store/records.js";

/** The error that a caller gets after a person has denied its request for approval. */
export function denialError({ tool, note }: Approval): ToolError {
  return new ToolError("DENIED", `A person denied this call to ${tool}${note ? `: ${note}` : "."}`, {
    next: "Do not try it another way. Follow what they said, or ask them.",
  });
}
