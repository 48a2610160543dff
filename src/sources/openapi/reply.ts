import { isUtf8 } from "node:buffer";
import { type JsonObject, parseKeepingDigits } from "../../base/formats/json.js";
import { clip } from "../../base/text.js";
import { listOf } from "../../catalog/schema/json-schema.js";
import type { Reply } from "../../tools/connectors/http/transfer.js";
import { isJsonType, PICK } from "./binding.js";
import { fieldPaths, pickFields } from "./pick.js";

const TEXT_TYPE = /^text\/|^[^;]*[/+](json|x-ndjson|xml|(x-)?yaml|javascript|x-www-form-urlencoded)\s*(;|$)/i;

/** Decodes text in the character set that its media type names. Undefined if it is not text of that set. */
function decode(bytes: Buffer, type: string): string | undefined {
  try {
    return new TextDecoder(/charset="?([\w-]+)/i.exec(type)?.[1], { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

/** The reply's JSON or text. Undefined if it is binary. */
export function bodyOf({ headers, bytes }: Reply): unknown {
  const type = headers.get("content-type") ?? "";
  if (bytes.length === 0) return null;
  if (type && !TEXT_TYPE.test(type)) return undefined;
  // Many servers name Latin-1 out of habit and send UTF-8.
  const text = decode(bytes, isUtf8(bytes) && !/utf-16/i.test(type) ? "" : type);
  if (text === undefined) return undefined;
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
