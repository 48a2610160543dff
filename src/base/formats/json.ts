export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Parses `text`. Returns undefined if it is not valid JSON. */
export function tryParseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Serializes `value` with sorted keys, so that equal values give equal text. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_key, item: unknown) => {
    if (typeof item === "bigint") return String(item);
    return isObject(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1))) : item;
  });
}

/** A copy of `value` with every string in it passed through `change`. */
export function mapStrings(value: unknown, change: (text: string, key: string) => string, key = ""): unknown {
  if (typeof value === "string") return change(value, key);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change, key));
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, mapStrings(item, change, name)]));
}

/** Puts quotes around each integer in `json` that a JavaScript number cannot hold exactly, so that no digit is lost. */
export function quoteLongIntegers(json: string): string {
  if (!/[:,[]\s*-?\d{16}/.test(json)) return json;
  let inString = false;
  // Scan token by token, because a pattern that matches a whole string overflows the stack on a very long one.
  return json.replace(/\\.|"|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') inString = !inString;
    return !inString && /^-?[1-9]\d*$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token;
  });
}

/** Like `tryParseJson`, but an integer that is too large for a number becomes a string. */
export const parseKeepingDigits = (text: string): unknown => tryParseJson(quoteLongIntegers(text));

export const isListOfObjects = (value: unknown): boolean => Array.isArray(value) && value.every(isObject);

/** Converts any value to text. Objects become JSON, because `String` throws on one that has a key named toString. */
export const textOfValue = (value: unknown): string =>
  typeof value === "object" ? canonicalJson(value) : String(value);

/**
 * Whether `value` has more than `limit` items and fields in total. Counting stops at the limit, and 100 levels down.
 */
export function hasMoreValues(value: unknown, limit: number): boolean {
  let left = limit;
  function exceeds(item: unknown, depth: number): boolean {
    if (typeof item !== "object" || item === null || depth > 100 || ArrayBuffer.isView(item)) return false;
    const inner = Array.isArray(item) ? item : Object.values(item);
    left -= inner.length;
    return left < 0 || inner.some((each) => exceeds(each, depth + 1));
  }
  return exceeds(value, 0);
}
