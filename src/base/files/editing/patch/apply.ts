import { clip, countNewlines } from "../../../text.js";
import { showStrayBytes, type TextFile, withEol, withoutBom } from "../../text-file.js";
import { conflict, type Hunk, tooLarge } from "./patch.js";
import { type Fail, placeHunk } from "./placement.js";

const MAX_FILE_LINES = 1_000_000;
/**
 * Limits the lines searched for all hunks together. Each hunk that is not at its stated line number costs a search of
 * the whole file, which blocks the event loop.
 */
const MAX_SEARCHED_LINES = 50_000_000;

const withoutEol = (line: string) => line.replace(/\r?\n$|\r$/, "");
const eolOf = (line: string | undefined) => /\r?\n$/.exec(line ?? "")?.[0];
const oldLines = (hunk: Hunk) =>
  hunk.lines.filter(({ mark }) => mark !== "+").map(({ text }) => withoutBom(withoutEol(text)));

/**
 * Returns the lines that replace the hunk's old lines. Context lines keep their original bytes. An added line gets the
 * line ending of its neighbour, or else `fallback`.
 */
function render(hunk: Hunk, original: string[], start: number, fallback: string): string[] {
  let at = start;
  const rendered: string[] = [];
  for (const { mark, text } of hunk.lines) {
    if (mark === " ") rendered.push(original[at] ?? "");
    if (mark !== "+") at++;
    else if (original.length === 0) rendered.push(`${text}\n`);
    else {
      const content = start + rendered.length === 0 ? withoutBom(withoutEol(text)) : withoutEol(text);
      rendered.push(content + (eolOf(original[Math.max(start, at - 1)]) ?? fallback));
    }
  }
  return rendered;
}

/** Returns the file's text with the hunks applied. Throws if any hunk does not apply. */
export function applyHunks(file: Pick<TextFile, "text" | "eol">, hunks: Hunk[], path: string): string {
  if (countNewlines(file.text) > MAX_FILE_LINES)
    throw tooLarge(`${path} has over ${MAX_FILE_LINES} lines, too many to patch`, "Use fs.edit.");
  const original = file.text.match(/[^\n]*\n|[^\n]+/g) ?? [];
  const lines = showStrayBytes(withEol(file.text, "\n")).replace(/\r$/, "").split("\n", original.length);
  const keys = hunks.map((hunk) => oldLines(hunk).join("\n"));
  // Counts the hunks that are still to be placed, by their old text.
  const remaining = new Map<string, number>();
  for (const key of keys) remaining.set(key, (remaining.get(key) ?? 0) + 1);
  const progress = { cursor: 0, drift: 0 };
  let searched = 0;
  function onSearch(): void {
    searched += lines.length;
    if (searched > MAX_SEARCHED_LINES)
      throw tooLarge(
        `Placing the hunks of ${path} takes a search of over ${MAX_SEARCHED_LINES} lines`,
        "Give each hunk its line number, or send fewer at once.",
      );
  }
  const placed = hunks.map((hunk, index) => {
    const fail: Fail = (reason, next = "Read the file, mend that hunk, and send the whole patch again.") =>
      conflict(`hunk ${index + 1} of ${path} (${clip(hunk.header, 100)}) does not apply, because ${reason}`, next);
    const key = keys[index] ?? "";
    const duplicates = (remaining.get(key) ?? 1) - 1;
    remaining.set(key, duplicates);
    const start = placeHunk(lines, hunk, oldLines(hunk), { ...progress, duplicates, onSearch }, fail);
    progress.cursor = start + oldLines(hunk).length;
    progress.drift = start - (hunk.expectedAt ?? start);
    return { hunk, start, end: progress.cursor, fail };
  });

  const pieces: string[][] = [];
  let copied = 0;
  let terminated = original.length === 0 || file.text.endsWith("\n");
  for (const { hunk, start, end, fail } of placed.sort((a, b) => a.start - b.start)) {
    // Neighbouring hunks may share context lines, but not lines that either hunk changes.
    const shared = Math.max(0, copied - start);
    if (shared > 0 && (end < copied || hunk.lines.slice(0, shared).some(({ mark }) => mark !== " ")))
      throw fail("it overlaps another hunk.");
    pieces.push(original.slice(copied, start), render(hunk, original, start, file.eol).slice(shared));
    copied = end;
    if (end === lines.length && (hunk.unterminated.old || hunk.unterminated.new)) terminated = !hunk.unterminated.new;
  }
  const text = [...pieces, original.slice(copied)]
    .flat()
    .map((line) => (line.endsWith("\n") ? line : line + file.eol))
    .join("");
  return terminated ? text : text.replace(/\r?\n$/, "");
}
