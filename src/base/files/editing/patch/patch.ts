import { ToolError } from "../../../errors.js";

export interface HunkLine {
  mark: " " | "-" | "+";
  text: string;
}

export interface Hunk {
  /** The `@@` line as written, to name the hunk in an error. */
  header: string;
  lines: HunkLine[];
  /** The index of the line at which the old text is said to start. */
  expectedAt?: number;
  /** Lines that come before the hunk, in order, such as the start of its class and of its method. */
  anchors: string[];
  /** The anchors are only a hint, as in a unified diff. */
  looseAnchors?: boolean;
  atEnd?: boolean;
  /** Whether the old or the new text ends the file without a line break. */
  unterminated: { old?: boolean; new?: boolean };
}

/** What a patch does to one file. `from` is absent for a new file, and `to` for a deleted one. */
export interface FilePatch {
  from?: string | undefined;
  to?: string | undefined;
  /** With both paths: `from` stays as well. */
  copy?: boolean;
  executable?: boolean;
  hunks: Hunk[];
}

export const newHunk = (header: string): Hunk => ({ header, lines: [], anchors: [], unterminated: {} });

/** Editors and models drop the one space of an empty context line, so an empty line counts as one. */
export function hunkLine(line: string): HunkLine | undefined {
  const mark = line[0] ?? " ";
  return mark === " " || mark === "-" || mark === "+" ? { mark, text: line.slice(1) } : undefined;
}

export function malformed(index: number, fault: string, next: string): ToolError {
  return new ToolError("VALIDATION_ERROR", `Line ${index + 1} of the patch ${fault}. Nothing changed.`, { next });
}

export const tooLarge = (what: string, next: string): ToolError =>
  new ToolError("TOO_LARGE", `${what}. Nothing changed.`, { next });

export const conflict = (what: string, next: string): ToolError =>
  new ToolError("CONFLICT", `Nothing changed: ${what}`, { next });

export const unmarked = (index: number): ToolError =>
  malformed(index, "is not part of a hunk", 'Start each line of a hunk with " " (context), "-" or "+".');

/** What an `@@` line says: the old text's line and the two counts, where it has numbers, and the anchor after them. */
export function readHeader(header: string): { line?: number; oldCount: number; newCount: number; anchor: string } {
  const [ranges = "@@", line, oldCount = "1", newCount = "1"] =
    /^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@/.exec(header) ?? [];
  const anchor = header
    .slice(ranges.length)
    .replace(/^[\s.…]*@@|@@\s*$/g, "")
    .trim();
  return { ...(line && { line: Number(line) }), oldCount: Number(oldCount), newCount: Number(newCount), anchor };
}
