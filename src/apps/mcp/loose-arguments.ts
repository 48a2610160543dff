import { isObject, tryParseJson } from "../../base/formats/json.js";

/**
 * Turns a `tools/call` message's arguments into an object, in place. Some clients send a JSON string or null, which the
 * SDK would reject without saying why. Returns whether the message was changed.
 */
export function normalizeArguments(message: unknown): boolean {
  const params = isObject(message) && message.method === "tools/call" ? message.params : undefined;
  if (!isObject(params) || isObject(params.arguments)) return false;
  const parsed = typeof params.arguments === "string" ? tryParseJson(params.arguments) : undefined;
  params.arguments = isObject(parsed) ? parsed : {};
  return true;
}
