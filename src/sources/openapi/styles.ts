import { isObject } from "../../base/formats/json.js";
import type { Encoding } from "./binding.js";

type Pair = [name: string, value: string];

const DELIMITERS: Record<string, string> = { spaceDelimited: "%20", pipeDelimited: "%7C", tabDelimited: "%09" };

export const plainText = (value: unknown): string =>
  value === null ? "" : typeof value === "object" ? JSON.stringify(value) : String(value);

/** Percent-encodes a value, so that none of its characters can be taken for a delimiter. */
const escaped = (value: unknown) => encodeURIComponent(Buffer.from(plainText(value)).toString());

/** The parts of a list or an object. An exploded object has `a=1`, and any other has `a` and `1`. */
function partsOf(value: unknown, explode: boolean, escapeText: (value: unknown) => string): string[] {
  if (Array.isArray(value)) return value.map(escapeText);
  if (!isObject(value)) return [escapeText(value)];
  const pairs = Object.entries(value).map((pair) => pair.map(escapeText));
  return explode ? pairs.map((pair) => pair.join("=")) : pairs.flat();
}

/** Writes nested values with brackets, as in `filter[tags][0]=a`. */
function deepPairs(name: string, value: unknown): Pair[] {
  if (typeof value !== "object" || value === null) return [[name, escaped(value)]];
  return Object.entries(value).flatMap(([key, item]) => deepPairs(`${name}%5B${escaped(key)}%5D`, item));
}

/** Writes a query parameter, a cookie or a field of a form as pairs. Both halves of each are percent-encoded. */
export function formPairs(
  name: string,
  value: unknown,
  { style = "form", explode = style === "form" }: Encoding,
): Pair[] {
  const key = escaped(name);
  if (style === "json") return [[key, escaped(JSON.stringify(value))]];
  if (style === "deepObject") return deepPairs(key, value);
  if (!explode) return [[key, partsOf(value, false, escaped).join(DELIMITERS[style] ?? ",")]];
  const fields = isObject(value) ? Object.entries(value) : [[name, value] as const];
  return fields.flatMap(([field, items]) => [items].flat().map((item): Pair => [escaped(field), escaped(item)]));
}

export const joinPairs = (pairs: Pair[], separator = "&"): string =>
  pairs.map((pair) => pair.join("=")).join(separator);

/** Writes a path parameter, percent-encoded. */
export function pathText(name: string, value: unknown, { style = "simple", explode = false }: Encoding): string {
  if (style === "json") return escaped(JSON.stringify(value));
  const parts = partsOf(value, explode, escaped);
  if (style === "label") return `.${parts.join(explode ? "." : ",")}`;
  if (style !== "matrix") return parts.join(DELIMITERS[style] ?? ",");
  if (explode && isObject(value)) return `;${parts.join(";")}`;
  return (explode ? parts : [parts.join(",")]).map((part) => `;${escaped(name)}${part && `=${part}`}`).join("");
}

export function headerText(value: unknown, { style = "simple", explode = false }: Encoding): string {
  if (style === "json") return JSON.stringify(value);
  return partsOf(value, explode, plainText).join(decodeURIComponent(DELIMITERS[style] ?? ","));
}
