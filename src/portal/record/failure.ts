import { stripVTControlCharacters } from "node:util";
import { type Envelope, splitOffText } from "../../base/envelope.js";
import type { ErrorCode } from "../../base/errors.js";
import { plural, tail } from "../../base/text.js";
import { maskBroadly } from "../../policy/secrets/secrets.js";
import { safeText } from "./safe-json.js";

const MAX_STREAM_BYTES = 2000;

/** With these errors, `data.text` is what a program printed. With others, it may be the content of a file. */
const PROGRAM_ERRORS: ErrorCode[] = ["COMMAND_FAILED", "TIMEOUT", "CANCELLED"];

/**
 * An error's message as a trace may store it. The lines after the first may quote a file, in which no pattern finds
 * every secret. So they are replaced by their line numbers if they have any, and else by their count.
 */
export function safeMessage(message: string, secrets: string[]): string {
  const [first = "", ...others] = message.trimEnd().split("\n");
  const start = safeText(first, "", secrets);
  if (others.length === 0) return start;
  const numbers = others.flatMap((line) => /^\d{1,7}(?=\t)/.exec(line) ?? []).slice(0, 20);
  return first.endsWith(":") && numbers.length > 0
    ? `${start} ${numbers.join(", ")} (a trace does not keep their text).`
    : `${start} (and ${plural(others.length, "line")} that a trace does not keep)`;
}

/** The last lines of a stream. It is masked before the final cut, since half a secret would not be recognised. */
export function endOf(stream: string, secrets: string[]): string {
  const plain = stripVTControlCharacters(tail(stream, 8 * MAX_STREAM_BYTES)).replace(/\r\n?/g, "\n");
  const masked = maskBroadly(plain, "", secrets).trimEnd();
  const end = tail(masked, MAX_STREAM_BYTES);
  return end === masked ? end : `…\n${end.slice(end.indexOf("\n") + 1)}`;
}

/**
 * The masked end of what a failed call printed: stdout, then stderr. If it may have printed files, as
 * `cat a missing` does, only its stderr is kept. Empty for a call that did not fail.
 */
export function failureOutput(envelope: Envelope, mayPrintFiles: boolean, secrets: string[]): string {
  if (envelope.status !== "error") return "";
  const hasStdout = !mayPrintFiles && PROGRAM_ERRORS.includes(envelope.error.code);
  const streams = [(hasStdout && splitOffText(envelope.data).text) || "", envelope.stderr];
  return streams.flatMap((stream) => endOf(stream, secrets) || []).join("\n");
}
