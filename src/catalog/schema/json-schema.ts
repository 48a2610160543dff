import { unescape as unescapeUrl } from "node:querystring";
import { isObject, type JsonObject } from "../../base/formats/json.js";

const MAX_REFERENCE_DEPTH = 16;

export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

export const propertiesOf = (schema: JsonObject): JsonObject => (isObject(schema.properties) ? schema.properties : {});

/** The default values that an object schema declares, by field name. */
export function defaultsOf(schema: JsonObject): JsonObject {
  const defaults = Object.entries(propertiesOf(schema)).flatMap(([name, field]) =>
    isObject(field) && "default" in field ? [[name, field.default] as const] : [],
  );
  return Object.fromEntries(defaults);
}

export function jsonTypeOf(value: unknown): string {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : typeof value;
}

/** The part of `root` that a local `$ref` such as `#/$defs/a` points to. Undefined if there is none. */
export function resolveReference(reference: string, root: JsonObject): unknown {
  if (!reference.startsWith("#")) return undefined;
  return reference
    .split("/")
    .slice(1)
    .map((step) => unescapeUrl(step).replaceAll("~1", "/").replaceAll("~0", "~"))
    .reduce<unknown>(
      (node, step) => (Array.isArray(node) ? node[Number(step)] : isObject(node) ? node[step] : undefined),
      root,
    );
}

/**
 * Merges `$ref` and `allOf` into one schema. The result is approximate: use it to display and coerce, not to validate.
 */
export function flatten(schema: unknown, root: JsonObject, depth = 0): JsonObject {
  if (!isObject(schema) || depth > MAX_REFERENCE_DEPTH) return {};
  const { $ref, allOf, ...own } = schema;
  if ($ref === undefined && allOf === undefined) return schema;
  const parts = [typeof $ref === "string" ? resolveReference($ref, root) : {}, ...listOf(allOf)].map((part) =>
    flatten(part, root, depth + 1),
  );
  const all = [...parts, own];
  return Object.assign({}, ...all, {
    ...(all.some((part) => part.properties) && { properties: Object.assign({}, ...all.map(propertiesOf)) }),
    required: all.flatMap((part) => listOf(part.required)),
  });
}

/** The alternatives that a value may meet: the schema itself, or the branches of its `anyOf` or `oneOf`. */
export function alternatives(schema: unknown, root: JsonObject, depth = 0): JsonObject[] {
  const flat = flatten(schema, root);
  const { anyOf, oneOf, ...shared } = flat;
  const branches = listOf(anyOf ?? oneOf);
  if (branches.length === 0 || depth > 3) return [flat];
  return branches.flatMap((branch) => alternatives({ allOf: [shared, branch] }, root, depth + 1));
}

/** The JSON types that one alternative allows. Empty if it allows any type. */
export function typesOf(schema: JsonObject): string[] {
  if (schema.type !== undefined) return [schema.type].flat().map(String);
  if ("const" in schema) return [jsonTypeOf(schema.const)];
  if (schema.properties) return ["object"];
  return listOf(schema.enum).map(jsonTypeOf);
}

/** The schema of the field or array item `key` within `schema`. Undefined if none is declared. */
export function childSchema(schema: JsonObject, key: string | number): unknown {
  if (typeof key === "number") {
    const leading = listOf(schema.prefixItems ?? schema.items);
    return leading[key] ?? (Array.isArray(schema.items) ? undefined : schema.items);
  }
  const properties = propertiesOf(schema);
  if (Object.hasOwn(properties, key)) return properties[key];
  return isObject(schema.additionalProperties) && !schema.patternProperties ? schema.additionalProperties : undefined;
}
