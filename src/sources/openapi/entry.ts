import { isObject, type JsonObject } from "../../base/formats/json.js";
import { clip } from "../../base/text.js";
import { DEFAULT_TIMEOUT_SECONDS } from "../../catalog/entry.js";
import { alternatives, listOf, propertiesOf } from "../../catalog/schema/json-schema.js";
import { type ApiConfig, effectOf } from "./api-config.js";
import { isJsonType, namesOf, type OperationBinding, type OperationTool } from "./binding.js";
import type { Document } from "./document.js";
import { inputOf } from "./input.js";
import { type Operation, serverIn, serverOf } from "./operations.js";
import { specHash } from "./recorded.js";
import { toJsonSchema } from "./schemas.js";
import { fromSwagger } from "./swagger.js";

const MAX_DESCRIPTION_BYTES = 1000;
const MAX_REPLY_FIELDS_BYTES = 1000;

function descriptionOf({ method, path, fields, pathFields }: Operation): string {
  const textsIn = ({ summary, description }: JsonObject) =>
    [summary, description].flatMap((text) => (typeof text === "string" && text.trim()) || []);
  const [first = `${method} ${path}`, second] = textsIn(fields).length > 0 ? textsIn(fields) : textsIn(pathFields);
  const sentence = /[.!?:]$/.test(first) ? first : `${first}.`;
  const text = second?.startsWith(first) ? second : [sentence, second].join("\n").trim();
  return clip(text, MAX_DESCRIPTION_BYTES) + (fields.deprecated === true ? "\nDeprecated." : "");
}

/** The operation's parameters, request body and reply types, as OpenAPI 3 has them. */
function partsOf({ fields, pathFields }: Operation, { root, isSwagger, follow }: Document) {
  const written = [pathFields, fields].flatMap(({ parameters = [] }) => {
    if (parameters !== null && !Array.isArray(parameters)) throw new Error("its parameters are not a list");
    return listOf(parameters).map(follow);
  });
  // An operation's own parameter replaces the path's parameter of the same name and place.
  const parameters = [...new Map(written.map((each) => [`${each.in} ${each.name}`, each])).values()];
  if (isSwagger) return fromSwagger(root, fields, parameters);
  const replyContent = ({ content }: JsonObject) => (isObject(content) ? content : {});
  return { parameters, requestBody: follow(fields.requestBody), replyContent };
}

/** The media types of a successful reply. A fault here costs only a hint, so it is ignored. */
function successContent({ responses }: JsonObject, { follow }: Document, contentOf: (reply: JsonObject) => JsonObject) {
  try {
    const replies = Object.entries(follow(responses)).filter(([status]) => status.startsWith("2"));
    return Object.assign({}, ...replies.reverse().map(([, reply]) => contentOf(follow(reply))));
  } catch {
    return {};
  }
}

/** Names the fields of a JSON reply, so that a caller knows what to pick. */
function describeReply(media: unknown, document: Document): string {
  const schema = toJsonSchema(isObject(media) && media.schema, document, () => {}, { isReply: true });
  const fields = alternatives(schema.items ?? schema, {}).flatMap((each) => Object.keys(propertiesOf(each)));
  if (fields.length === 0) return "";
  const names = clip([...new Set(fields)].join(", "), MAX_REPLY_FIELDS_BYTES);
  return `\n${schema.items ? "Each item of its reply" : "Its reply"} has: ${names}.`;
}

/** Turns an operation into a manifest entry, or throws if it could not be called as the document describes it. */
export function entryOf(
  config: ApiConfig,
  operation: Operation,
  { document, spec }: { document: Document; spec: URL },
  report: (fault: string) => void,
): OperationTool {
  const { id, method, fields, pathFields } = operation;
  // Some documents tell two operations of one path apart by a fragment.
  const path = operation.path.replace(/#.*/s, "").replace(/^(?!\/)/, "/");
  const { parameters: declared, requestBody, replyContent } = partsOf(operation, document);
  const { inputSchema, ...request } = inputOf(
    { path, parameters: declared, requestBody: /^(GET|HEAD)$/.test(method) ? {} : requestBody },
    Object.keys(config.headers ?? {}),
    (schema) => toJsonSchema(schema, document, report),
  );
  const content: JsonObject = successContent(fields, document, replyContent);
  const jsonType = Object.keys(content).find(isJsonType);
  const accept = "application/json" in content ? "" : Object.keys(content).join(", ");
  const server = serverOf(document, spec);
  const ownServer = serverIn(fields.servers, spec) ?? serverIn(pathFields.servers, spec) ?? server;
  const name = `${config.name}.${operation.name}`;
  const binding: OperationBinding = {
    kind: "openapi",
    api: config.name,
    spec: specHash(config),
    ...(id && { id }),
    method,
    server,
    ...(ownServer !== server && { ownServer }),
    path,
    ...request,
    ...(accept && { accept }),
  };
  const tags = listOf(fields.tags).filter((tag) => typeof tag === "string");
  return {
    name,
    category: config.name,
    description: descriptionOf(operation),
    inputSchema,
    effect: effectOf(config, method, namesOf({ name, binding })),
    binding,
    timeout: config.timeout ?? DEFAULT_TIMEOUT_SECONDS,
    notes: `${method} ${path}${jsonType ? describeReply(content[jsonType], document) : ""}`,
    ...(tags.length > 0 && { keywords: clip(tags.join(" "), 200) }),
  };
}
