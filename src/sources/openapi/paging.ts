import { isObject, type JsonObject } from "../../base/formats/json.js";
import { coerce } from "../../catalog/schema/coerce.js";
import { listOf, propertiesOf } from "../../catalog/schema/json-schema.js";
import { nextLink } from "../../tools/connectors/http/paging.js";
import type { Reply } from "../../tools/connectors/http/transfer.js";
import { fieldOf, type OperationTool } from "./binding.js";

/** Names such as `page`, `startAt` and `page_token`, but not `per_page` or `pageSize`. */
const POSITION = /^(?!.*(size|per.?page|limit|count))(?=.*(page|offset|cursor|after|before|start|skip|token|marker))/i;

/** The input that asks for `link`, or undefined if the tool's parameters cannot say where that page starts. */
function inputFor({ binding, inputSchema }: OperationTool, input: JsonObject, link: URL, sent: URL) {
  const next = { ...input };
  const valuesIn = ({ searchParams }: URL, name: string) => searchParams.getAll(name).join();
  const changed = [...new Set(link.searchParams.keys())].filter(
    (name) => valuesIn(link, name) !== valuesIn(sent, name),
  );
  const moved: string[] = [];
  for (const parameter of binding.parameters.filter((each) => each.in === "query")) {
    const { name } = parameter;
    const field = fieldOf(parameter);
    const schema = propertiesOf(inputSchema)[field];
    const values = link.searchParams.getAll(name);
    // The link may replace a parameter with another, such as `before` with `after`.
    const isDropped = values.length === 0 && sent.searchParams.has(name);
    if (isDropped && !listOf(inputSchema.required).includes(field)) delete next[field];
    if (!changed.includes(name)) continue;
    next[field] = coerce(values.length > 1 ? values : values[0], schema, {});
    if (!isObject(schema) || next[field] !== schema.default) moved.push(name);
  }
  // A link may also have parameters that the document lacks. They may be mere defaults, or the cursor itself.
  const isDeclared = changed.every((name) => binding.parameters.some((parameter) => parameter.name === name));
  return moved.some((name) => isDeclared || POSITION.test(name)) ? next : undefined;
}

/** Hints for a reply that has more pages. `next` is the input for the next page, if the tool's parameters can express it. */
export function pagingOf(tool: OperationTool, input: JsonObject, { headers, url }: Reply): JsonObject {
  const total = Number(headers.get("x-total-count") ?? headers.get("x-total") ?? Number.NaN);
  const link = nextLink(headers, url);
  const next = link && inputFor(tool, input, link, url);
  return { ...(Number.isInteger(total) && { total }), ...(next ? { next } : link && { nextUrl: link.href }) };
}
