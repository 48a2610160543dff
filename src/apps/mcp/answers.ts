// What a tool call answers over MCP, whether the SDK carries it or the fast path.
import { changedNothing, type Envelope, refusal, renderEnvelope } from "../../base/envelope.js";
import { toToolError } from "../../base/errors.js";
import { isObject } from "../../base/formats/json.js";
import { packageVersion } from "../../base/package.js";

const MAX_NAME_CHARS = 100;

export const serverInfo = () => ({ name: "toolcrib", version: packageVersion() });

export const textResult = (text: string) => ({ content: [{ type: "text" as const, text }] });

/** No `structuredContent`: some hosts would show it in place of the text. */
export const toolResult = (envelope: Envelope) => ({
  content: [{ type: "text" as const, text: renderEnvelope(envelope) }, ...(envelope.attachments ?? [])],
  isError: envelope.status === "error",
});

export const refusalResult = (error: unknown) => toolResult(refusal(toToolError(error)));

export const callerOf = (client: unknown): string =>
  isObject(client) && typeof client.name === "string" ? `mcp:${client.name.slice(0, MAX_NAME_CHARS)}` : "mcp";

/** Whether a client with those capabilities can put that request to its user. */
export function mayPrompt(envelope: Envelope, capabilities: unknown): boolean {
  if (envelope.status !== "approval_required" || !changedNothing(envelope.data)) return false;
  const offer = isObject(capabilities) && capabilities.elicitation;
  return isObject(offer) && ("form" in offer || !("url" in offer));
}

/** The function that gives each progress notification of one request. */
export function progressNotices(progressToken: string | number) {
  let progress = 0;
  return (message: string) => ({
    method: "notifications/progress" as const,
    params: { progressToken, progress: ++progress, message },
  });
}
