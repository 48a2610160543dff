import { failure, type Result } from "../../base/envelope.js";
import { ToolError } from "../../base/errors.js";
import { isObject } from "../../base/formats/json.js";
import { MIN_SECRET_LENGTH, maskSecrets } from "../../policy/secrets/secrets.js";

const MAX_DEPTH = 500;

/**
 * Masks secrets in all strings and object keys. The keys of the top two levels are skipped, because they are fixed
 * field names, such as `status` and `data.path`.
 */
function maskDeep(value: unknown, secrets: string[], depth: number): unknown {
  if (typeof value === "string") return maskSecrets(value, secrets);
  if (depth > MAX_DEPTH) throw new RangeError("Too deep.");
  if (Array.isArray(value)) return value.map((item) => maskDeep(item, secrets, depth + 1));
  if (!isObject(value)) return value;
  const keyOf = (key: string) => (depth > 1 && key.length >= MIN_SECRET_LENGTH ? maskSecrets(key, secrets) : key);
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [keyOf(key), maskDeep(item, secrets, depth + 1)]),
  );
}

/** Masks secrets throughout a result. A result that is nested too deeply to mask is replaced by an error. */
export function maskResult(result: Result, tool: string, secrets: string[]): Result {
  try {
    // The cast is safe: masking changes strings, never the shape.
    return maskDeep(result, secrets, 0) as Result;
  } catch {
    const message = `${tool} has run, but its result is nested over ${MAX_DEPTH} levels deep, and was dropped.`;
    return failure(new ToolError("TOO_LARGE", message, { next: "Ask it for less." }));
  }
}
