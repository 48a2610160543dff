import type { JsonObject } from "../../base/formats/json.js";
import { listOf } from "../../catalog/schema/json-schema.js";
import { type Encoding, isFormType, isMultipartType } from "./binding.js";

const STYLE_BY_FORMAT: Record<string, string> = { ssv: "spaceDelimited", pipes: "pipeDelimited", tsv: "tabDelimited" };

function encodingOf({ type, collectionFormat }: JsonObject): Encoding {
  if (type !== "array" || collectionFormat === "multi") return {};
  const style = STYLE_BY_FORMAT[String(collectionFormat)];
  return { ...(style && { style }), explode: false };
}

function formBody(fields: JsonObject[], consumes: string[]): JsonObject {
  const byName = (change: (field: JsonObject) => unknown) =>
    Object.fromEntries(fields.map((field) => [String(field.name), change(field)]));
  const required = fields.filter((field) => field.required).map(({ name }) => name);
  const isMultipart =
    fields.some(({ type }) => type === "file") || (consumes.some(isMultipartType) && !consumes.some(isFormType));
  const schema = { type: "object", properties: byName((field) => field), required };
  const mediaType = isMultipart ? "multipart/form-data" : "application/x-www-form-urlencoded";
  return { required: required.length > 0, content: { [mediaType]: { schema, encoding: byName(encodingOf) } } };
}

/** Gives a Swagger 2.0 operation's parameters, request body and reply types the form that they have in OpenAPI 3. */
export function fromSwagger(root: JsonObject, operation: JsonObject, all: JsonObject[]) {
  const typesIn = (key: string) => listOf(operation[key] ?? root[key]).map(String);
  const contentOf = (mediaTypes: string[], schema: unknown) =>
    Object.fromEntries((mediaTypes.length > 0 ? mediaTypes : ["application/json"]).map((type) => [type, { schema }]));
  const body = all.find((parameter) => parameter.in === "body");
  const fields = all.filter((parameter) => parameter.in === "formData");
  const consumes = typesIn("consumes");
  return {
    parameters: all
      .filter((parameter) => parameter !== body && !fields.includes(parameter))
      .map((parameter) => ({ ...parameter, schema: parameter, ...encodingOf(parameter) })),
    requestBody: body
      ? { ...body, content: contentOf(consumes, body.schema) }
      : fields.length > 0
        ? formBody(fields, consumes)
        : {},
    replyContent: (reply: JsonObject) => contentOf(typesIn("produces"), reply.schema),
  };
}

/** The server of a Swagger 2.0 document. Without a host or a scheme, those of the document's own address apply. */
export function swaggerServer({ host, basePath = "/", schemes }: JsonObject, spec: URL): string {
  if (typeof host !== "string" || !host) return String(basePath);
  const listed = listOf(schemes);
  const own = spec.protocol.slice(0, -1);
  if (host === spec.host && (listed.length === 0 || listed.includes(own))) return `${own}://${host}${basePath}`;
  return `${listed.includes("http") && !listed.includes("https") ? "http" : "https"}://${host}${basePath}`;
}
