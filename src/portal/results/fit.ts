import { isObject } from "../../base/formats/json.js";
import { byteLength, countNewlines, head, tail } from "../../base/text.js";

/** A value that is cut to fewer bytes than this is useless. */
const MIN_SHARE_BYTES = 40;

export const jsonBytes = (value: unknown): number => byteLength(JSON.stringify(value) ?? "");

/** Gives the text that stands in for what was cut. */
type CutNote = (firstCutLine: number) => string;

/** Fits `text` in `maxBytes` by replacing its middle with a note. Cuts at line breaks if any are near. */
export function headAndTail(text: string, maxBytes: number, note: CutNote): string {
  const half = (maxBytes - byteLength(note(Number.MAX_SAFE_INTEGER)) - 2) >> 1;
  if (half <= 0) return head(text, maxBytes);
  let start = head(text, half);
  let end = tail(text, half);
  const lastBreak = start.lastIndexOf("\n");
  const firstBreak = end.indexOf("\n");
  const line = countNewlines(start) + 1;
  if (lastBreak > start.length / 2) start = start.slice(0, lastBreak);
  if (firstBreak < end.length / 2) end = end.slice(firstBreak + 1);
  return `${start}\n${note(line)}\n${end}`;
}

/** Like `headAndTail`, but measures the text as a JSON string, in which escapes make it longer. */
export function fitString(text: string, maxBytes: number, note: CutNote = () => "[…]"): string {
  if (text.length <= maxBytes && jsonBytes(text) <= maxBytes) return text;
  for (let room = maxBytes - 2; room > 0; ) {
    const cut = headAndTail(text, room, note);
    const size = jsonBytes(cut);
    if (size <= maxBytes) return cut;
    room = Math.min(room - 1, Math.floor((room * maxBytes) / size));
  }
  return "";
}

function firstThatFit<Item>(items: Item[], maxBytes: number): Item[] {
  let room = maxBytes - 2;
  const firstCut = items.findIndex((item) => {
    room -= jsonBytes(item ?? null) + 1;
    return room < 0;
  });
  return firstCut === -1 ? items : items.slice(0, firstCut);
}

/** Fits an object's fields in `maxBytes`. Small fields stay whole, and the large ones share the remaining room. */
function fitFields(fields: [string, unknown][], maxBytes: number): Record<string, unknown> {
  let room = maxBytes - 2 - fields.reduce((sum, [key]) => sum + jsonBytes(key) + 2, 0);
  if (room < fields.length * MIN_SHARE_BYTES) return Object.fromEntries(firstThatFit(fields, maxBytes));
  const fitted = new Map(fields);
  const bySize = fields.map(([key, value]) => ({ key, value, size: jsonBytes(value) })).sort((a, b) => a.size - b.size);
  bySize.forEach(({ key, value }, index) => {
    fitted.set(key, fitJson(value, Math.floor(room / (bySize.length - index))));
    room -= jsonBytes(fitted.get(key));
  });
  return Object.fromEntries(fitted);
}

/** A value of the same shape whose JSON fits in `maxBytes`: arrays lose their last items, and strings their middle. */
export function fitJson(value: unknown, maxBytes: number): unknown {
  if (typeof value === "string") return fitString(value, maxBytes);
  if (jsonBytes(value) <= maxBytes) return value;
  if (isObject(value)) return fitFields(Object.entries(value), maxBytes);
  if (!Array.isArray(value)) return null;
  const kept = firstThatFit(value, maxBytes);
  return kept.length > 0 || maxBytes < MIN_SHARE_BYTES ? kept : [fitJson(value[0], maxBytes - 2)];
}
