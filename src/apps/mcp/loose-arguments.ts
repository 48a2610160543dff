import { isObject, tryParseJson } from "../../base/formats/json.js";

/**
 * Some clients send a call's arguments as a JSON string, or as null. The SDK would refuse either unexplained.
 * Returns whether it changed the message.
 */
export function normalizeArguments(message: unknown): boolean {
  const params = isObject(message) && message.method === "tools/call" ? message.params : undefined;
  if (!isObject(params) || isObject(params.arguments)) return false;
  const parsed = typeof params.arguments === "string" ? tryParseJson(params.arguments) : undefined;
  params.arguments = isObject(parsed) ? parsed : {};
  return true;
}
