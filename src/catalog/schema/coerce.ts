import { isObject, type JsonObject, tryParseJson } from "../../base/formats/json.js";
import { alternatives, childSchema, jsonTypeOf, listOf, typesOf } from "./json-schema.js";

const NUMBER = /^[+-]?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i;

/** Above 2^53, a number is exact only if it has few digits, as 6.02e23 has. Any other stays text, and fails validation. */
const keepsItsDigits = (text: string) =>
  Math.abs(Number(text)) <= Number.MAX_SAFE_INTEGER ||
  (Number.isFinite(Number(text)) && text.replace(/e.*|\D/gi, "").replace(/^0+|0+$/g, "").length <= 15);

/**
 * Names the first number in `value` that is too large to be exact, which means that parsing JSON may have rounded it.
 * `given` is the value before coercion: a number that was given as text is known to be exact.
 */
export function roundedNumberIn(value: unknown, given: unknown, name = ""): string | undefined {
  if (typeof value === "number")
    return Math.abs(value) > Number.MAX_SAFE_INTEGER && typeof given !== "string" ? name : undefined;
  if (typeof value !== "object" || value === null) return undefined;
  const parsed = typeof given === "string" && /^\s*[[{]/.test(given) ? tryParseJson(given) : given;
  for (const [key, item] of Object.entries(value)) {
    const original = typeof parsed === "object" && parsed !== null ? Reflect.get(parsed, key) : parsed;
    const found = roundedNumberIn(
      item,
      original,
      Array.isArray(value) ? `${name}[${key}]` : name ? `${name}.${key}` : key,
    );
    if (found !== undefined) return found;
  }
  return undefined;
}

function admits(schema: JsonObject, type: string): boolean {
  const types = typesOf(schema);
  return types.length === 0 || types.includes(type) || (type === "number" && types.includes("integer"));
}

/**
 * Converts a value of the wrong type if its meaning is clear, such as "3" for a number or "a" for a list of strings.
 */
function reinterpret(value: unknown, options: JsonObject[]): unknown {
  const wants = (type: string) => options.some((option) => admits(option, type));
  if (wants(jsonTypeOf(value)) || value === null) return value;
  if (typeof value === "string") {
    const text = value.trim();
    if (wants("number") && NUMBER.test(text) && keepsItsDigits(text)) return Number(text);
    if (wants("boolean") && /^(true|false)$/i.test(text)) return text.toLowerCase() === "true";
    const parsed = /^[[{]/.test(text) ? tryParseJson(text) : undefined;
    if (parsed !== undefined && wants(jsonTypeOf(parsed))) return parsed;
    // Do not wrap an empty string, or a JSON list that failed to parse, in a one-item list.
    if (/^(\[\s*["'{]|$)/.test(text)) return value;
  }
  return wants("array") ? [value] : value;
}

/** Fixes unambiguous type mistakes throughout `given`, guided by `schema`. It never rejects a value. */
export function coerce(given: unknown, schema: unknown, root: JsonObject): unknown {
  const options = alternatives(schema, root);
  const value = reinterpret(given, options);
  const fitting = options.filter((option) => admits(option, jsonTypeOf(value)));
  // If several alternatives fit, a field may have a different type in each, so its schema is the union of them.
  const childOf = (key: string | number) => {
    const children = fitting.map((option) => childSchema(option, key)).filter((child) => child !== undefined);
    return children.length > 1 ? { anyOf: children } : children[0];
  };
  if (Array.isArray(value)) return value.map((item, index) => coerce(item ?? null, childOf(index), root));
  if (!isObject(value)) return value;

  const fields = Object.entries(value).flatMap(([key, field]) => {
    const child = childOf(key);
    const meansAbsent =
      field === null &&
      child !== undefined &&
      !fitting.some((option) => listOf(option.required).includes(key)) &&
      !alternatives(child, root).some((option) => admits(option, "null"));
    return field === undefined || meansAbsent ? [] : [[key, coerce(field, child, root)] as const];
  });
  return Object.fromEntries(fields);
}
