import { isObject, type JsonObject } from "../../base/formats/json.js";
import { listOf, propertiesOf } from "./json-schema.js";

type Test = (value: unknown) => boolean;

const ANNOTATIONS = new Set(["$schema", "title", "description", "default", "examples"]);
const OF_OBJECTS = new Set(["type", "properties", "required", "additionalProperties"]);

const TYPES: Record<string, Test> = {
  string: (value) => typeof value === "string",
  boolean: (value) => typeof value === "boolean",
  number: Number.isFinite,
  integer: Number.isInteger,
};

/** A character is one UTF-16 unit or two, so these lengths are on the safe side. */
const KEYWORDS: Record<string, (value: unknown, wanted: unknown) => boolean> = {
  type: (value, type) => Object.hasOwn(TYPES, String(type)) && TYPES[String(type)]?.(value) === true,
  enum: (value, values) => listOf(values).includes(value),
  minLength: (value, least) => typeof value === "string" && value.length >= 2 * Number(least) - 1,
  maxLength: (value, most) => typeof value === "string" && value.length <= Number(most),
  minimum: (value, least) => typeof value === "number" && value >= Number(least),
  maximum: (value, most) => typeof value === "number" && value <= Number(most),
};

function testOfField(schema: unknown): Test {
  const keywords = isObject(schema) && schema.type ? Object.entries(schema) : [["unknown"] as const];
  const tests = keywords.flatMap(([keyword, wanted]): Test[] => {
    const holds = Object.hasOwn(KEYWORDS, keyword) ? KEYWORDS[keyword] : undefined;
    return ANNOTATIONS.has(keyword) ? [] : [(value) => holds?.(value, wanted) === true];
  });
  return (value) => tests.every((test) => test(value));
}

/**
 * Most input is a few plain fields that need no mending. This gives a copy of such input where it is sure to be valid,
 * in a tenth of the validator's time, and undefined for all else.
 */
export function plainInputOf(schema: JsonObject): (given: unknown) => JsonObject | undefined {
  const isPlain =
    schema.type === "object" && Object.keys(schema).every((key) => OF_OBJECTS.has(key) || ANNOTATIONS.has(key));
  const fields = new Map(Object.entries(propertiesOf(schema)).map(([name, field]) => [name, testOfField(field)]));
  const required = listOf(schema.required).map(String);
  fields.delete("__proto__");
  return (given) => {
    if (!isPlain || !isObject(given)) return undefined;
    const copy: JsonObject = {};
    for (const name of Object.keys(given)) {
      const value = given[name];
      if (value === undefined) continue;
      if (!fields.get(name)?.(value)) return undefined;
      copy[name] = value;
    }
    return required.every((name) => Object.hasOwn(copy, name)) ? copy : undefined;
  };
}
