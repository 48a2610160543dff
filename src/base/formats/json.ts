export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The value of `text`, or undefined where it is not JSON. */
export function tryParseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** JSON with sorted keys, so that equal values are equal text. */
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

/** JSON in which each integer that is too long for a number has become text, with its digits intact. */
export function quoteLongIntegers(json: string): string {
  if (!/[:,[]\s*-?\d{16}/.test(json)) return json;
  let inString = false;
  // Token by token, since one pattern for a whole string overflows on a very long one.
  return json.replace(/\\.|"|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') inString = !inString;
    return !inString && /^-?[1-9]\d*$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token;
  });
}

export const parseKeepingDigits = (text: string): unknown => tryParseJson(quoteLongIntegers(text));

export const isListOfObjects = (value: unknown): boolean => Array.isArray(value) && value.every(isObject);

/** `String(value)`, which would throw on an object that has a key named toString. */
export const textOfValue = (value: unknown): string =>
  typeof value === "object" ? canonicalJson(value) : String(value);

/** Whether `value` has more than `limit` items and fields in all. It stops counting there, and 100 levels down. */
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
