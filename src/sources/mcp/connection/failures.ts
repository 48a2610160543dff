import { ProtocolError, SdkError, SdkErrorCode } from "@modelcontextprotocol/client";
import { errnoOf, messageOf } from "../../../base/errors.js";
import { isObject, type JsonObject } from "../../../base/formats/json.js";
import { causesOf, neverConnected } from "../../../base/network/failures.js";
import { clip } from "../../../base/text.js";
import { REPLY_LOST, REPLY_TOO_LARGE } from "./messages.js";

const SESSION_IS_GONE =
  /(invalid|unknown|expired|missing|no such|no valid) (mcp.)?session|session.?id|session (is |has |was )?(not found|expired)|not initiali[sz]ed/i;

/** The HTTP status of a failure, if any. The SDK stores it in a different place for each transport. */
export function statusOf(error: unknown): number | undefined {
  if (error instanceof ProtocolError) return undefined;
  const { data, code }: JsonObject = isObject(error) ? error : {};
  const status = isObject(data) ? data.status : (code ?? /\(HTTP (\d{3})\)/.exec(messageOf(error))?.[1]);
  return Number(status) >= 100 ? Number(status) : undefined;
}

/** Whether the server has rejected a request, as opposed to a reply that was lost or dropped on the way. */
export const isRefusal = (error: unknown): boolean =>
  error instanceof ProtocolError ? ![REPLY_LOST, REPLY_TOO_LARGE].includes(error.code) : statusOf(error) === 400;

export const isTimeout = (error: unknown): boolean =>
  error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout;

/** Describes a failure briefly by its innermost cause, since `fetch` itself says only "fetch failed". */
export function describeFailure(error: unknown): string {
  const status = statusOf(error);
  const cause = causesOf(error).at(-1);
  const reason = messageOf(cause) || errnoOf(cause) || "it gave no reason";
  const text = status ? `HTTP ${status}: ${reason}` : reason;
  return clip(text.replace(/Error POSTing to endpoint[^:]*: /, "").replace(/\s+/g, " "), 400);
}

/**
 * How far a failed request got. "answered": the server replied with an error. "unsent": the request never ran, so it is
 * safe to send on a new connection. "lost": it may have run.
 */
export function deliveryOf(error: unknown, hasSession: boolean): "answered" | "unsent" | "lost" {
  const status = statusOf(error) ?? 0;
  if (error instanceof ProtocolError) return error.code === REPLY_LOST ? "lost" : "answered";
  // MCP specifies 404 for an expired session, but many servers send 400.
  if (hasSession && (status === 404 || (status === 400 && SESSION_IS_GONE.test(messageOf(error))))) return "unsent";
  if (status >= 300 && status < 500) return "answered";
  const unusableResults = [
    SdkErrorCode.InvalidResult,
    SdkErrorCode.UnsupportedResultType,
    SdkErrorCode.InputRequiredRoundsExceeded,
  ];
  if (error instanceof SdkError && unusableResults.includes(error.code)) return "answered";
  const neverSent = messageOf(error) === "Not connected" || neverConnected(error);
  return neverSent ? "unsent" : "lost";
}
