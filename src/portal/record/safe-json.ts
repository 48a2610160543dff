import { hasMoreValues, mapStrings } from "../../base/formats/json.js";
import { byteLength, clip, formatBytes } from "../../base/text.js";
import { MAX_INPUT_VALUES } from "../../catalog/entry.js";
import { maskBroadly } from "../../policy/secrets/secrets.js";
import { fitJson } from "../results/fit.js";

const MAX_VALUE_BYTES = 1000;
const MAX_RECORD_BYTES = 4000;

/** Fields that hold file content. No pattern finds every secret in a file, so a trace stores only their size. */
const CONTENT_FIELDS = new Set(["content", "old", "new", "patch", "text", "preview", "code"]);

/** Masks secrets and then shortens the text. In the other order, half a token would not be recognised. */
export const safeText = (text: string, field: string, secrets: string[]) =>
  clip(maskBroadly(text.slice(0, 8 * MAX_VALUE_BYTES), field, secrets), MAX_VALUE_BYTES);

/** A call's input or result as it may be stored in a trace: masked, without the content of files, and short. */
export function safeJson(value: unknown, secrets: string[]): string {
  try {
    if (hasMoreValues(value, MAX_INPUT_VALUES)) return `"(over ${MAX_INPUT_VALUES} values)"`;
    const safe = mapStrings(value ?? {}, (text, field) =>
      CONTENT_FIELDS.has(field) || field === "" ? `(${formatBytes(byteLength(text))})` : safeText(text, field, secrets),
    );
    const json = JSON.stringify(safe);
    return byteLength(json) <= MAX_RECORD_BYTES ? json : JSON.stringify(fitJson(safe, MAX_RECORD_BYTES));
  } catch {
    // A library caller can pass values that JSON cannot hold. Validation has already reported that to the caller.
    return '"(not JSON)"';
  }
}
