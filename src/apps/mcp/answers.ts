// MCP reply builders, shared by the SDK's server and by the fast path that bypasses the SDK.

import { changedNothing, type Envelope, refusal, renderEnvelope } from "../../base/envelope.js";
import { toToolError } from "../../base/errors.js";
import { isObject } from "../../base/formats/json.js";
import { packageVersion } from "../../base/package.js";
import { RUN_VARIABLE } from "../../base/process/environment.js";
import type { ProgressAmount } from "../../base/progress-amount.js";

const MAX_NAME_CHARS = 100;
const TINY_STEP = 1e-6;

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

/**
 * Returns a function that builds the progress notifications for one request. MCP wants `progress` to rise with each. So
 * without a tool's numbers they are counted from 1, and while those stand still or fall, it rises by a tiny step.
 */
export function progressNotices(progressToken: string | number) {
  let progress = 0;
  return (message: string, amount?: ProgressAmount) => {
    const step = Math.max(TINY_STEP, progress * Number.EPSILON);
    progress = amount ? Math.max(amount.progress, progress + step) : progress + 1;
    const total = amount?.total;
    return {
      method: "notifications/progress" as const,
      params: { progressToken, progress, ...(total !== undefined && total >= progress && { total }), message },
    };
  };
}

export type ProgressNotices = ReturnType<typeof progressNotices>;

/** The notifications of a call that the fast path has handed to the SDK, which must go on from the same number. */
export const noticesSoFar = new WeakMap<Envelope, ProgressNotices>();
