import { ToolError } from "../../errors.js";
import { countNewlines, formatBytes } from "../../text.js";
import { showStrayBytes, type TextFile, withEol, withoutBom } from "../text-file.js";
import { MAX_EDIT_BYTES } from "./changes.js";
import { explainMiss, MAX_LINES_SCORED, showLine } from "./near-miss.js";

const MAX_MATCHES = 1_000_000;

export interface Replacement {
  path: string;
  old: string;
  new: string;
  all?: boolean | undefined;
}

function startsOf(text: string, part: string, step: number): number[] {
  const starts: number[] = [];
  for (let at = text.indexOf(part); at !== -1 && starts.length <= MAX_MATCHES; at = text.indexOf(part, at + step))
    starts.push(at);
  return starts;
}

/** Returns a function that maps an offset in the LF-only form of `text` back to `text`. Offsets must not decrease. */
function offsetsIn(text: string): (offset: number) => number {
  let removed = 0;
  let nextCrlf = text.indexOf("\r\n");
  return (offset) => {
    while (nextCrlf !== -1 && nextCrlf < offset + removed) {
      removed++;
      nextCrlf = text.indexOf("\r\n", nextCrlf + 2);
    }
    return offset + removed;
  };
}

function ambiguous(path: string, plain: string, starts: number[]): ToolError {
  const lineStarts = new Set(starts.slice(0, 8).map((start) => plain.slice(0, start).lastIndexOf("\n") + 1));
  const places = [...lineStarts]
    .map((start) => showLine(plain.slice(start).split("\n", 1).join(), countNewlines(plain, start)))
    .join("\n");
  const count = starts.length > MAX_MATCHES ? `over ${MAX_MATCHES}` : starts.length;
  return new ToolError("CONFLICT", `old matches ${count} places in ${path}, so nothing changed:\n${places}`, {
    next: "Add neighbouring lines to old until it matches once, or pass all: true.",
  });
}

function checkEditSize(path: string, matches: number, growth: number): void {
  if (matches <= MAX_MATCHES && matches * growth <= MAX_EDIT_BYTES) return;
  const limits = `up to ${MAX_MATCHES} places, and adds up to ${formatBytes(MAX_EDIT_BYTES)}`;
  throw new ToolError("TOO_LARGE", `An edit changes ${limits}. ${path} is as it was.`, {
    next: "Change it with a stream editor, through shell.run.",
  });
}

/**
 * Replaces exact text. LF and CRLF match each other, and new lines get the line ending of the line that they are put
 * in.
 */
export function replaceText(file: TextFile, edit: Replacement): { text: string; replaced: number; line: number } {
  const plain = showStrayBytes(withEol(file.text, "\n"));
  const old = withEol(plain.includes(edit.old) ? edit.old : withoutBom(edit.old) || edit.old, "\n");
  const replacement = old === withEol(edit.old, "\n") ? edit.new : withoutBom(edit.new);
  // Overlapping matches count: "aa" in "aaa" could mean either.
  const starts = startsOf(plain, old, edit.all ? old.length : 1);
  const [first] = starts;
  if (first === undefined) {
    const why = explainMiss(
      plain === "" ? [] : plain.replace(/\n$/, "").split("\n", MAX_LINES_SCORED),
      old.replace(/\n$/, "").split("\n", MAX_LINES_SCORED),
    );
    throw new ToolError("NOT_FOUND", `old is not in ${edit.path}, so nothing changed. ${why}`, {
      next: "Copy old exactly from the file, without line numbers.",
    });
  }
  if (starts.length > 1 && !edit.all) throw ambiguous(edit.path, plain, starts);
  checkEditSize(edit.path, starts.length, replacement.length - old.length);

  const toOriginal = offsetsIn(file.text);
  const replacementFor = { "\n": withEol(replacement, "\n"), "\r\n": withEol(replacement, "\r\n") };
  const parts: string[] = [];
  let copied = 0;
  let lineEnd = file.text.indexOf("\n");
  for (const start of starts) {
    const from = toOriginal(start);
    if (lineEnd !== -1 && lineEnd < from) lineEnd = file.text.indexOf("\n", from);
    const ownEol = file.text[lineEnd - 1] === "\r" ? "\r\n" : "\n";
    parts.push(file.text.slice(copied, from), replacementFor[lineEnd === -1 ? file.eol : ownEol]);
    copied = toOriginal(start + old.length);
  }
  return {
    text: parts.join("") + file.text.slice(copied),
    replaced: starts.length,
    line: countNewlines(plain, first) + 1,
  };
}
