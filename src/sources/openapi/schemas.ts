import { messageOf } from "../../base/errors.js";
import { isObject, type JsonObject } from "../../base/formats/json.js";
import { clip } from "../../base/text.js";
import { listOf, propertiesOf } from "../../catalog/schema/json-schema.js";
import { schemaFault } from "../../catalog/schema/schema-faults.js";
import type { Document } from "./document.js";

/** How many levels of fields to keep. The first depth at which a schema has at most `MAX_NODES` parts is used. */
const DEPTHS = [8, 5, 3, 2, 1];
const MAX_NODES = 600;
const MAX_CHOICES = 300;
const MAX_DESCRIPTION_BYTES = 400;

const KEPT_KEYWORDS = `type format enum const default pattern minimum maximum exclusiveMinimum exclusiveMaximum
  minLength maxLength minItems maxItems`.split(/\s+/);

class TooLarge extends Error {}

export const isFileSchema = ({ type, format, contentMediaType, contentEncoding }: JsonObject): boolean =>
  type === "file" || format === "binary" || (contentMediaType !== undefined && contentEncoding === undefined);

/** The keywords of `schema` that hold no other schema, as JSON Schema has them. One that is faulty is left out. */
function plainKeywords(schema: JsonObject): JsonObject {
  const written = { ...schema, ...(schema.type === "file" && { type: "string", format: "binary" }) };
  // Before OpenAPI 3.1, `exclusiveMinimum: true` changed the meaning of `minimum`.
  if (schema.exclusiveMinimum === true)
    Object.assign(written, { exclusiveMinimum: schema.minimum, minimum: undefined });
  if (schema.exclusiveMaximum === true)
    Object.assign(written, { exclusiveMaximum: schema.maximum, maximum: undefined });
  const entries = KEPT_KEYWORDS.flatMap((keyword) => {
    const value: unknown = Reflect.get(written, keyword);
    // A YAML alias can make a small file hold a vast value, so only values of one level are kept.
    const items = Array.isArray(value) ? value : [value];
    const isSmall = items.length <= MAX_CHOICES && items.every((item) => item === null || typeof item !== "object");
    return value !== undefined && isSmall && !schemaFault({ [keyword]: value }, {}, true)
      ? [[keyword, value] as const]
      : [];
  });
  const kept: JsonObject = Object.fromEntries(entries);
  // In YAML, `enum: [1, 2]` beside `type: string` is a common slip that no value could satisfy.
  if (kept.type === "string" && Array.isArray(kept.enum)) kept.enum = kept.enum.map((item) => item?.toString() ?? null);
  if (isFileSchema(schema)) kept.format = "binary";
  return kept;
}

function orNull(schema: JsonObject): JsonObject {
  const { description, ...rest } = schema;
  if (rest.allOf || rest.anyOf || "const" in rest) return { description, anyOf: [rest, { type: "null" }] };
  return {
    ...schema,
    ...(rest.type !== undefined && { type: [...new Set([rest.type, "null"].flat())] }),
    ...(Array.isArray(rest.enum) && { enum: [...new Set([...rest.enum, null])] }),
  };
}

export function descriptionIn(...nodes: unknown[]): { description?: string } {
  const text = nodes
    .map((node) => isObject(node) && node.description)
    .find((each) => typeof each === "string" && each.trim());
  return typeof text === "string" ? { description: clip(text.trim(), MAX_DESCRIPTION_BYTES) } : {};
}

/**
 * Turns an OpenAPI schema into a JSON Schema with no references. Where it is circular, very large or broken, that part
 * accepts more than the API does, and the API checks it. It never accepts less. `report` hears of broken references.
 */
export function toJsonSchema(
  start: unknown,
  { follow }: Document,
  report: (fault: string) => void,
  { isReply = false } = {},
): JsonObject {
  let nodesLeft = 0;

  function followOrReport(node: unknown): JsonObject {
    try {
      return follow(node);
    } catch (error) {
      report(messageOf(error));
      return {};
    }
  }

  function subschemas(schema: JsonObject, depth: number, above: JsonObject[]): JsonObject {
    const below = (node: unknown) => convert(node, depth - 1, above);
    const beside = (nodes: unknown) => listOf(nodes).map((node) => convert(node, depth, above));
    const { items, additionalProperties: others } = schema;
    // The branches of a `oneOf` often overlap, and do so all the more once they are cut short.
    const choices = [schema.anyOf, schema.oneOf].map(beside).filter(({ length }) => length > 0);
    const allOf = [...beside(schema.allOf), ...choices.slice(1).map((anyOf) => ({ anyOf }))];
    const parts = { ...(allOf.length > 0 && { allOf }), ...(choices[0] && { anyOf: choices[0] }) };
    if (depth === 0) return parts;
    const fields = Object.entries(propertiesOf(schema));
    const required = listOf(schema.required).filter((name) => typeof name === "string" && !isServersOwn(schema, name));
    return {
      ...parts,
      ...(fields.length > 0 && {
        properties: Object.fromEntries(
          fields.flatMap(([name, field]) =>
            others !== false && isServersOwn(schema, name) ? [] : [[name, below(field)]],
          ),
        ),
      }),
      ...(required.length > 0 && { required }),
      ...(isObject(items) && !schema.prefixItems && { items: convert(items, depth, above) }),
      ...(!schema.patternProperties &&
        (others === false || isObject(others)) && { additionalProperties: others && below(others) }),
    };
  }

  /** Whether only the server sets a field, such as an id. */
  function isServersOwn(schema: JsonObject, name: string, depth = 0): boolean {
    const field = propertiesOf(schema)[name];
    if (isReply || depth > 3) return false;
    if (isObject(field)) return field.readOnly === true || followOrReport(field).readOnly === true;
    return listOf(schema.allOf).some((part) => isServersOwn(followOrReport(part), name, depth + 1));
  }

  function convert(node: unknown, depth: number, above: JsonObject[]): JsonObject {
    if (--nodesLeft < 0) throw new TooLarge();
    const schema = followOrReport(node);
    const own = {
      ...descriptionIn(node, schema),
      ...plainKeywords(schema),
      ...(!above.includes(schema) && subschemas(schema, depth, [...above, schema])),
    };
    const isNullable = [node, schema].some((each) => isObject(each) && (each.nullable || each["x-nullable"]));
    return isNullable ? orNull(own) : own;
  }

  for (const depth of isReply ? [1] : DEPTHS) {
    nodesLeft = MAX_NODES;
    try {
      return convert(start, depth, []);
    } catch (error) {
      if (!(error instanceof TooLarge)) throw error;
    }
  }
  return plainKeywords(followOrReport(start));
}
