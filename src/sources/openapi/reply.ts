import { isUtf8 } from "node:buffer";
import { type JsonObject, parseKeepingDigits } from "../../base/formats/json.js";
import { clip } from "../../base/text.js";
import { coerce } from "../../catalog/schema/coerce.js";
import { listOf, propertiesOf } from "../../catalog/schema/json-schema.js";
import { nextLink } from "../../tools/connectors/http/paging.js";
import type { Reply } from "../../tools/connectors/http/transfer.js";
import { fieldOf, isJsonType, type OperationTool, PICK } from "./binding.js";
import { fieldPaths, pickFields } from "./pick.js";

const TEXT_TYPE = /^text\/|^[^;]*[/+](json|x-ndjson|xml|(x-)?yaml|javascript|x-www-form-urlencoded)\s*(;|$)/i;

/** The reply's JSON or text. Undefined if it is binary, or text in another encoding than UTF-8. */
export function bodyOf({ headers, bytes, text }: Reply): unknown {
  const type = headers.get("content-type") ?? "";
  if (bytes.length === 0) return null;
  if ((type && !TEXT_TYPE.test(type)) || !isUtf8(bytes)) return undefined;
  // Some servers send JSON under another type, or none.
  const parsed =
    isJsonType(type) || (!/^text\/(?!html)/i.test(type) && /^\s*[[{]/.test(text))
      ? parseKeepingDigits(text)
      : undefined;
  return parsed === undefined ? text : parsed;
}

/** Applies the input's `pick` to a body, and says which of the picked fields it lacks. */
export function picked(body: unknown, input: JsonObject): JsonObject {
  // Accept the spellings of jq and JSONPath too, such as `.items[].id`, and several names in one text.
  const paths = listOf(input[PICK])
    .flatMap((path) => String(path).split(","))
    .map((path) =>
      path
        .trim()
        .replace(/\[\*?\]/g, "")
        .replace(/^\$?\./, ""),
    );
  const all = fieldPaths(body, 2);
  if (paths.length === 0 || all.length === 0) return { body };
  const found = new Set<string>();
  const kept = pickFields(body, paths, found);
  const missing = paths.filter((path) => !found.has(path));
  if (missing.length === 0) return { body: kept };
  // The request may have changed something, so the reply must not be lost to a misspelt name.
  const note = `The reply has no ${clip(missing.join(", "), 200)}. It has: ${clip(all.join(", "), 600)}`;
  return { body: found.size > 0 ? kept : body, note };
}

/** Hints for a reply that has more pages. `next` is the input for the next page, if the tool's parameters can express it. */
export function pagingOf({ binding, inputSchema }: OperationTool, input: JsonObject, { headers, url }: Reply) {
  const total = Number(headers.get("x-total-count") ?? headers.get("x-total") ?? Number.NaN);
  const counted = Number.isInteger(total) ? { total } : {};
  const link = nextLink(headers, url);
  if (!link) return counted;
  const valuesIn = ({ searchParams }: URL, name: string) => searchParams.getAll(name).join();
  const changed = [...new Set(link.searchParams.keys())].filter((name) => valuesIn(link, name) !== valuesIn(url, name));
  const fields = binding.parameters
    .filter((parameter) => parameter.in === "query" && changed.includes(parameter.name))
    .map((each) => [
      fieldOf(each),
      coerce(link.searchParams.get(each.name), propertiesOf(inputSchema)[fieldOf(each)], {}),
    ]);
  // A link may also spell out defaults that the document does not declare. Those can be left to the server.
  return {
    ...counted,
    ...(fields.length > 0 ? { next: { ...input, ...Object.fromEntries(fields) } } : { nextUrl: link.href }),
  };
}
