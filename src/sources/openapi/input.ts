import { isObject, type JsonObject } from "../../base/formats/json.js";
import { alternatives, propertiesOf } from "../../catalog/schema/json-schema.js";
import { type Body, type Encoding, isFormType, isJsonType, isMultipartType, type Parameter, PICK } from "./binding.js";
import { descriptionIn, isFileSchema } from "./schemas.js";

type Convert = (schema: unknown) => JsonObject;

const PLACES = ["path", "query", "header", "cookie"] as const;
/** Headers that a caller may not set: those of the connection, and those that OpenAPI describes elsewhere. */
const RESERVED_HEADERS = /^(accept|content-(type|length)|authorization|host|cookie|connection|transfer-encoding)$/i;

const FILE_INPUT = {
  type: ["object", "string"],
  description: "A file of the checkout, or the content itself.",
  properties: { path: { type: "string" }, name: { type: "string" }, type: { type: "string" } },
  required: ["path"],
  additionalProperties: false,
};

const PICK_INPUT = {
  type: "array",
  items: { type: "string" },
  description: 'Keep only these fields of the reply, such as ["id", "user.name"].',
};

const encodingIn = ({ style, explode }: JsonObject): Encoding => ({
  ...(typeof style === "string" && { style }),
  ...(typeof explode === "boolean" && { explode }),
});

/** In a multipart form, replaces the schema of each file with `FILE_INPUT`, and adds that field's name to `files`. */
function withFileInputs(schema: JsonObject, files: Set<string>): JsonObject {
  const fields = Object.entries(propertiesOf(schema)).map(([name, field]) => {
    const options = alternatives(field, {});
    const isList = options.some(({ items }) => alternatives(items, {}).some(isFileSchema));
    // OpenAPI 3.1 describes a file by giving it no type at all.
    const isUntyped = isObject(field) && Object.keys(field).every((key) => key === "description");
    if (!isList && !isUntyped && !options.some(isFileSchema)) return [name, field];
    files.add(name);
    return [name, isList ? { type: "array", items: FILE_INPUT } : FILE_INPUT];
  });
  const parts = ["allOf", "anyOf"].flatMap((key) => {
    const list = schema[key];
    return Array.isArray(list) ? [[key, list.map((part) => withFileInputs(part, files))]] : [];
  });
  return {
    ...schema,
    ...Object.fromEntries(parts),
    ...(fields.length > 0 && { properties: Object.fromEntries(fields) }),
  };
}

/** Chooses one of the request body's media types, and describes the `body` field for it. */
function bodyOf(requestBody: JsonObject, convert: Convert): { body: Body; schema: JsonObject } | undefined {
  const content = isObject(requestBody.content) ? requestBody.content : {};
  const types = Object.keys(content);
  const preferred = [isJsonType, isFormType, isMultipartType].map((test) => types.find(test)).find(Boolean);
  const written = preferred ?? types[0];
  if (!written) return undefined;
  const media = isObject(content[written]) ? content[written] : {};
  const schema = { ...convert(media.schema), ...descriptionIn(requestBody) };
  const isRaw = isFileSchema(schema) || !media.schema;
  const mediaType = written.includes("*") ? (isRaw ? "application/octet-stream" : "application/json") : written;
  if (isJsonType(mediaType)) return { body: { mediaType }, schema };
  if (!preferred) return { body: { mediaType }, schema: FILE_INPUT };
  const encodings = Object.entries(isObject(media.encoding) ? media.encoding : {})
    .map(([name, each]) => [name, encodingIn(isObject(each) ? each : {})] as const)
    .filter(([, encoding]) => Object.keys(encoding).length > 0);
  const files = new Set<string>();
  const form = { ...(isMultipartType(mediaType) ? withFileInputs(schema, files) : schema), type: "object" };
  const body = {
    mediaType,
    ...(encodings.length > 0 && { encoding: Object.fromEntries(encodings) }),
    ...(files.size > 0 && { files: [...files] }),
  };
  return { body, schema: form };
}

/** The parameters that a caller gives, path parameters first. One that the path has but nobody declared is text. */
function callersParameters(declared: JsonObject[], path: string, ownHeaders: string[]): JsonObject[] {
  const inPath = new Set([...path.matchAll(/\{([^{}]+)\}/g)].map(([, name]) => name));
  const isOwn = (name: string) =>
    RESERVED_HEADERS.test(name) || ownHeaders.some((own) => own.toLowerCase() === name.toLowerCase());
  return [
    ...[...inPath].map((name) => ({
      ...(declared.find((each) => each.in === "path" && each.name === name) ?? { schema: { type: "string" } }),
      name,
      in: "path",
      required: true,
    })),
    ...declared.filter((each) => each.in !== "path" && !(each.in === "header" && isOwn(String(each.name)))),
  ];
}

/** Describes an operation's input: its parameters by name, `body` and `pick`. `ownHeaders` are those that the source sets. */
export function inputOf(
  operation: { path: string; parameters: JsonObject[]; requestBody: JsonObject },
  ownHeaders: string[],
  convert: Convert,
): { inputSchema: JsonObject; parameters: Parameter[]; body?: Body } {
  const sent = bodyOf(operation.requestBody, convert);
  const fields = new Map<string, JsonObject>();
  const required: string[] = [];
  const parameters = callersParameters(operation.parameters, operation.path, ownHeaders).map((declared): Parameter => {
    const { name, content } = declared;
    const place = PLACES.find((known) => known === declared.in);
    if (typeof name !== "string" || !name || !place) throw new Error('a parameter has no "name" or no valid "in"');
    const isTaken = fields.has(name) || name === PICK || (name === "body" && sent);
    const field = isTaken ? `${place}_${name}` : name;
    const [[mediaType, media] = []] = Object.entries(isObject(content) ? content : {});
    fields.set(field, { ...convert(isObject(media) ? media.schema : declared.schema), ...descriptionIn(declared) });
    if (declared.required === true) required.push(field);
    const encoding = mediaType && isJsonType(mediaType) ? { style: "json" } : encodingIn(declared);
    return { name, in: place, ...(isTaken && { field }), ...encoding };
  });
  if (sent) fields.set("body", sent.schema);
  if (sent && operation.requestBody.required === true) required.push("body");
  const properties = Object.fromEntries([...fields, [PICK, PICK_INPUT]]);
  return {
    inputSchema: { type: "object", properties, ...(required.length > 0 && { required }), additionalProperties: false },
    parameters,
    ...(sent && { body: sent.body }),
  };
}
