// MCP reply builders, shared by the SDK's server and by the fast path that bypasses the SDK.

import { changedNothing, type Envelope, refusal, renderEnvelope } from "../../base/envelope.js";
import { toToolError } from "../../base/errors.js";
import { isObject } from "../../base/formats/json.js";
import { packageVersion } from "../../base/package.js";
import { RUN_VARIABLE } from "../../base/process/environment.js";

const MAX_NAME_CHARS = 100;

export const serverInfo = () => ({ name: "toolcrib", version: packageVersion() });

export const textResult = (text: string) => ({ content: [{ type: "text" as const, text }] });

/** An envelope as an MCP result. It has no `structuredContent`, which some hosts would show instead of the text. */
export const toolResult = (envelope: Envelope) => ({
  content: [{ type: "text" as const, text: renderEnvelope(envelope) }, ...(envelope.attachments ?? [])],
  isError: envelope.status === "error",
});

export const refusalResult = (error: unknown) => toolResult(refusal(toToolError(error)));

/** The caller's name for traces, from MCP's `clientInfo`. For example, "mcp:claude-code". */
export const callerOf = (client: unknown): string =>
  isObject(client) && typeof client.name === "string" ? `mcp:${client.name.slice(0, MAX_NAME_CHARS)}` : "mcp";

/**
 * Whether to ask for approval through an MCP form: the call must need approval and have changed nothing yet, and the
 * client must support form elicitation.
 */
export function mayPrompt(envelope: Envelope, capabilities: unknown): boolean {
  if (process.env[RUN_VARIABLE] || envelope.status !== "approval_required" || !changedNothing(envelope.data))
    return false;
  const offer = isObject(capabilities) && capabilities.elicitation;
  return isObject(offer) && ("form" in offer || !("url" in offer));
}

/** Returns a function that builds the progress notifications for one request, numbered from 1. */
export function progressNotices(progressToken: string | number) {
  let progress = 0;
  return (message: string) => ({
    method: "notifications/progress" as const,
    params: { progressToken, progress: ++progress, message },
  });
}
