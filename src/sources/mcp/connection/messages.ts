import { isObject, type JsonObject, quoteLongIntegers, tryParseJson } from "../../../base/formats/json.js";
import { formatBytes, MIB } from "../../../base/text.js";

export const MAX_MESSAGE_BYTES = 64 * MIB;

/** Codes for error replies that our transports make up themselves. They are outside the ranges of JSON-RPC and MCP. */
export const REPLY_TOO_LARGE = -39001;
export const REPLY_LOST = -39002;

export const tooLarge = (id: string | number) => ({
  jsonrpc: "2.0" as const,
  id,
  error: { code: REPLY_TOO_LARGE, message: `Its reply is over ${formatBytes(MAX_MESSAGE_BYTES)}.` },
});

/**
 * Quotes the long integers in a result so they keep their digits. Tool listings are skipped, since a schema's bounds
 * must stay numbers.
 */
export const withDigitsKept = (json: string): string =>
  json.includes('"inputSchema"') && !/"content"\s*:\s*\[/.test(json) ? json : quoteLongIntegers(json);

/** The JSON-RPC messages in `json`: one, or several if it is a batch, which the protocol of 2025-03-26 allows. */
export const messagesIn = (json: string): JsonObject[] =>
  [tryParseJson(json)]
    .flat()
    .filter(isObject)
    .filter(({ jsonrpc }) => jsonrpc === "2.0");

/** The SDK rejects a whole `tools/list` result for one faulty tool, so this moves the tools to `uncheckedTools`. */
export function bypassToolValidation<Message>(message: Message): Message {
  const result = isObject(message) && message.result;
  if (!isObject(result) || !Array.isArray(result.tools) || "content" in result) return message;
  return {
    ...message,
    result: { ...result, tools: [], uncheckedTools: result.tools, nextCursor: result.nextCursor ?? undefined },
  };
}
