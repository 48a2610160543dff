import { type OutputUnit, Validator } from "@cfworker/json-schema";
import { messageOf, ToolError } from "../../base/errors.js";
import { hasMoreValues, isObject, type JsonObject, tryParseJson } from "../../base/formats/json.js";
import { didYouMean } from "../../base/nearest.js";
import { clip } from "../../base/text.js";
import { MAX_INPUT_VALUES, type ToolEntry } from "../entry.js";
import { coerce, roundedNumberIn } from "./coerce.js";
import { alternatives, childSchema, flatten, propertiesOf } from "./json-schema.js";
import { describeType, signatureOf } from "./signature.js";

/** Errors under these keywords only repeat that something inside is wrong. */
const CONTAINERS = new Set([
  "properties",
  "patternProperties",
  "additionalProperties",
  "unevaluatedProperties",
  "items",
  "prefixItems",
  "additionalItems",
  "$ref",
  "allOf",
  "if",
]);
const ABOUT_TYPE = new Set(["type", "enum", "const", "anyOf", "oneOf"]);

const BOUNDS: Record<string, (limit: unknown) => string> = {
  minimum: (limit) => `must be at least ${limit}`,
  maximum: (limit) => `must be at most ${limit}`,
  exclusiveMinimum: (limit) => `must be more than ${limit}`,
  exclusiveMaximum: (limit) => `must be less than ${limit}`,
  minLength: (limit) => (limit === 1 ? "must not be empty" : `must have at least ${limit} characters`),
  maxLength: (limit) => `must have at most ${limit} characters`,
  minItems: (limit) => (limit === 1 ? "must not be empty" : `must have at least ${limit} items`),
  maxItems: (limit) => `must have at most ${limit} items`,
  pattern: (pattern) => `must match /${pattern}/`,
};

const validators = new WeakMap<JsonObject, Validator>();

function validatorFor(schema: JsonObject): Validator {
  let validator = validators.get(schema);
  if (!validator) {
    const draft = /draft-0[4-7]/.test(String(schema.$schema)) ? "7" : "2020-12";
    // The validator modifies the schema that it is given, so it gets a copy.
    validator = new Validator(structuredClone(schema), draft, false);
    validators.set(schema, validator);
  }
  return validator;
}

/**
 * Finds the field at a JSON pointer. Returns its display name, key, value and schema, and its parent's declared keys.
 */
function fieldAt(pointer: string, input: unknown, root: JsonObject) {
  let name = "";
  let key = "";
  let value = input;
  let schema: unknown = root;
  let siblings: string[] = [];
  for (const step of pointer.split("/").slice(1)) {
    key = decodeURI(step).replaceAll("~1", "/").replaceAll("~0", "~");
    const parent = flatten(schema, root);
    if (Array.isArray(value)) {
      name = `${name}[${key}]`;
      value = value[Number(key)];
      schema = childSchema(parent, Number(key));
      siblings = [];
    } else {
      name = name ? `${name}.${key}` : key;
      value = isObject(value) ? value[key] : undefined;
      schema = childSchema(parent, key);
      siblings = Object.keys(propertiesOf(parent));
    }
  }
  return { name, key, value, schema, siblings };
}

function describeFault(
  { keyword, instanceLocation, error }: OutputUnit,
  input: unknown,
  root: JsonObject,
): string | undefined {
  const { name, key, value, schema, siblings } = fieldAt(instanceLocation, input, root);
  const label = clip(name, 80) || "input";
  if (keyword === "required") return `${name && `${label}.`}${/"(.*)"/s.exec(error)?.[1]} is required.`;
  // The validator also reports a declared field as unknown if its value is wrong. Skip that duplicate.
  if (keyword === "false")
    return siblings.includes(key) ? undefined : `${label} is not a known field.${didYouMean(key, siblings)}`;
  if (ABOUT_TYPE.has(keyword))
    return `${label} must be ${clip(describeType(schema, root), 600)}, not ${describeValue(value)}.`;
  const limit = alternatives(schema, root)[0]?.[keyword];
  return BOUNDS[keyword] && limit !== undefined ? `${label} ${BOUNDS[keyword](limit)}.` : `${label}: ${error}`;
}

/**
 * Quotes a short value, and only names the type of a long one, which may be a whole file that the caller already has.
 */
function describeValue(value: unknown): string {
  const json = JSON.stringify(value) ?? "nothing";
  if (json.length <= 40) return json;
  return typeof value === "string" ? "that text" : `that ${Array.isArray(value) ? "array" : "object"}`;
}

/** Coerces `given` towards `schema` and checks it. `faults` has one sentence for each thing that is wrong. */
export function validate(given: unknown, schema: JsonObject): { value: unknown; faults: string[] } {
  let value: unknown;
  let errors: OutputUnit[];
  try {
    value = coerce(given, schema, schema);
    errors = validatorFor(schema).validate(value).errors;
  } catch (error) {
    const reason = error instanceof RangeError ? "it is nested too deeply, or contains itself" : messageOf(error);
    return { value: undefined, faults: [`The input cannot be checked: ${reason}`] };
  }
  const faults = new Set<string>();
  // Inside a failed `anyOf` or `oneOf`, the errors of all branches are mixed together, so they are skipped.
  const settled: string[] = [];
  for (const error of errors) {
    if (CONTAINERS.has(error.keyword) || settled.some((at) => `${error.instanceLocation}/`.startsWith(at))) continue;
    if (error.keyword === "anyOf" || error.keyword === "oneOf") settled.push(`${error.instanceLocation}/`);
    const fault = describeFault(error, value, schema);
    if (fault && faults.add(fault).size >= 50) break;
  }
  return { value, faults: errors.length > 0 && faults.size === 0 ? [errors.at(-1)?.error ?? ""] : [...faults] };
}

type Callable = Pick<ToolEntry, "name" | "inputSchema" | "example"> & Partial<Pick<ToolEntry, "binding">>;

const ANY_OBJECT = { type: "object" };

export function invalidInput(tool: Callable, faults: string[]): ToolError {
  const example =
    tool.example && Object.keys(tool.example).length > 0 ? `, for example ${JSON.stringify(tool.example)}` : "";
  return new ToolError("VALIDATION_ERROR", faults.join(" "), { next: `Call ${signatureOf(tool)}${example}` });
}

/** Explains why `text`, which was sent instead of an object, is not valid JSON. Undefined if it is valid. */
function jsonFault(text: string): string | undefined {
  try {
    JSON.parse(text);
    return undefined;
  } catch (error) {
    return `input must be an object; it came as text that is not valid JSON (${clip(messageOf(error), 150)}).`;
  }
}

function refuseTooLarge(given: unknown): void {
  const value = typeof given === "string" && given.length > MAX_INPUT_VALUES ? tryParseJson(given) : given;
  if (hasMoreValues(value, MAX_INPUT_VALUES))
    throw new ToolError("TOO_LARGE", `The input has over ${MAX_INPUT_VALUES} items and fields.`, {
      next: "Send it in smaller parts.",
    });
}

/** Coerces and validates a tool's input. Throws `VALIDATION_ERROR` with every fault and the tool's signature. */
export function validInput(tool: Callable, given: unknown): JsonObject {
  refuseTooLarge(given);
  const absent = given === undefined || given === null || (typeof given === "string" && /^\s*(null\s*)?$/.test(given));
  const unchecked = tool.binding?.unchecked;
  const { value, faults } = validate(absent ? {} : given, unchecked ? ANY_OBJECT : tool.inputSchema);
  const rounded = roundedNumberIn(value, given);
  if (rounded !== undefined)
    throw new ToolError(
      "VALIDATION_ERROR",
      `${clip(rounded, 80) || "input"} is a number above 2^53, which JSON does not carry exactly.`,
      {
        next: 'Send it as a string. That works if the tool takes a string there, or if the number has few digits, such as "6.02e23".',
      },
    );
  if (faults.length === 0 && isObject(value)) return value;
  const unparsed = typeof value === "string" ? jsonFault(value) : undefined;
  throw invalidInput(tool, unparsed || faults.length === 0 ? [unparsed ?? "input must be an object."] : faults);
}
