import { isObject, quoteLongIntegers } from "../../../base/formats/json.js";
import { formatBytes, MIB } from "../../../base/text.js";

export const MAX_MESSAGE_BYTES = 64 * MIB;

/** Codes of the errors that a transport gives in a server's place. They are outside the ranges that JSON-RPC and MCP use. */
export const REPLY_TOO_LARGE = -39001;
export const REPLY_LOST = -39002;

export const tooLarge = (id: string | number) => ({
  jsonrpc: "2.0" as const,
  id,
  error: { code: REPLY_TOO_LARGE, message: `Its reply is over ${formatBytes(MAX_MESSAGE_BYTES)}.` },
});

/** Keeps a result's long integers whole, as text. In a schema they are bounds, and must stay numbers. */
export const withDigitsKept = (json: string): string =>
  json.includes('"inputSchema"') && !/"content"\s*:\s*\[/.test(json) ? json : quoteLongIntegers(json);

/** The SDK refuses a whole list for one faulty tool, so the tools pass it under another name. */
export function bypassToolValidation<Message>(message: Message): Message {
  const result = isObject(message) && message.result;
  if (!isObject(result) || !Array.isArray(result.tools) || "content" in result) return message;
  return {
    ...message,
    result: { ...result, tools: [], uncheckedTools: result.tools, nextCursor: result.nextCursor ?? undefined },
  };
}
