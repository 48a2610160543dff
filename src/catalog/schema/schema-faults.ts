import { isObject, type JsonObject, textOfValue } from "../../base/formats/json.js";
import { didYouMean } from "../../base/nearest.js";
import { jsonTypeOf, listOf, resolveReference } from "./json-schema.js";

const TYPES = ["string", "number", "integer", "boolean", "object", "array", "null"];
const SUBSCHEMA_KEYWORDS = ["items", "additionalProperties", "not", "if", "then", "else", "contains", "propertyNames"];
const SUBSCHEMA_COLLECTION_KEYWORDS = [
  "properties",
  "patternProperties",
  "$defs",
  "definitions",
  "anyOf",
  "oneOf",
  "allOf",
  "prefixItems",
];
const NUMBERS = ["minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "multipleOf"];
const COMMON = [
  "type",
  "required",
  "description",
  "default",
  "enum",
  "pattern",
  "properties",
  "items",
  "additionalProperties",
  ...NUMBERS,
];
const OTHER =
  /^(\$|x-|title$|examples?$|format$|const$|(min|max)(Properties|Contains)$|exclusive|unique|uneval|depend|additionalItems$|deprecated$)/;

export interface SchemaFault {
  path: string[];
  message: string;
}

function faultOf(keyword: string, value: unknown, root: JsonObject): string | undefined {
  if (keyword === "type") {
    const wrong = [value].flat().find((type) => !TYPES.includes(textOfValue(type)));
    if (wrong === undefined) return undefined;
    const written = textOfValue(wrong);
    return `"${written}" is not a type.${didYouMean(written, TYPES) || ` The types: ${TYPES.join(", ")}.`}`;
  }
  if (keyword === "required" && !Array.isArray(value)) return "required must be a list of names, beside properties.";
  if (keyword === "enum" && !Array.isArray(value)) return "enum must be a list.";
  if ((NUMBERS.includes(keyword) || /^exclusiveM(in|ax)imum$/.test(keyword)) && typeof value !== "number")
    return `${keyword} must be a number.`;
  // In a schema with an `$id`, a reference may be relative to that id, so only JSON pointers are checked there.
  const isCheckableRef = keyword === "$ref" && (!root.$id || textOfValue(value).startsWith("#/"));
  if (isCheckableRef && resolveReference(textOfValue(value), root) === undefined)
    return `$ref ${value} points to nothing in this schema.`;
  if (keyword === "pattern") {
    try {
      new RegExp(textOfValue(value), "u");
    } catch {
      return "pattern is not a valid regular expression (in Unicode mode).";
    }
  }
  return undefined;
}

function misspelt(keyword: string): string | undefined {
  const known =
    [...COMMON, ...SUBSCHEMA_KEYWORDS, ...SUBSCHEMA_COLLECTION_KEYWORDS].includes(keyword) || OTHER.test(keyword);
  const hint = known ? "" : didYouMean(keyword, COMMON);
  return hint ? `"${keyword}" is not a keyword.${hint}` : undefined;
}

/** Catches an `enum` or `default` of the wrong type. YAML reads `1.10` as a number even if `type` says string. */
function mistyped(keyword: string, value: unknown, { type }: JsonObject): string | undefined {
  const values = keyword === "enum" ? listOf(value) : keyword === "default" && value !== null ? [value] : [];
  const types = [type ?? []].flat().map((name) => (name === "integer" ? "number" : name));
  const wrong = values.find((item) => types.length > 0 && !types.includes(jsonTypeOf(item)));
  if (wrong === undefined) return undefined;
  return `${keyword} has ${JSON.stringify(wrong)}, which is not of type ${type}; text needs quotes.`;
}

/**
 * Finds the first mistake in a JSON Schema: one that would break the validator, or one that it would silently ignore,
 * such as a misspelt keyword. With `isThirdParty`, only mistakes that would break it count.
 */
export function schemaFault(
  schema: unknown,
  root: JsonObject,
  isThirdParty = false,
  path: string[] = [],
): SchemaFault | undefined {
  if (typeof schema === "boolean") return undefined;
  if (!isObject(schema)) return { path, message: `${path.at(-1)} must be a schema, such as {type: string}.` };
  for (const [keyword, value] of Object.entries(schema)) {
    const message =
      faultOf(keyword, value, root) ??
      (isThirdParty ? undefined : (misspelt(keyword) ?? mistyped(keyword, value, schema)));
    if (message) return { path: [...path, keyword], message };
    const faultIn = (child: unknown, ...steps: string[]) => schemaFault(child, root, isThirdParty, [...path, ...steps]);
    let fault: SchemaFault | undefined;
    if (SUBSCHEMA_COLLECTION_KEYWORDS.includes(keyword) || (keyword === "items" && Array.isArray(value))) {
      const faults = Object.entries(value ?? {}).map(([key, child]) => faultIn(child, keyword, key));
      fault = faults.find(Boolean);
    } else if (SUBSCHEMA_KEYWORDS.includes(keyword)) fault = faultIn(value, keyword);
    if (fault) return fault;
  }
  return undefined;
}
