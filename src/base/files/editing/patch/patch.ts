import { ToolError } from "../../../errors.js";

export interface HunkLine {
  mark: " " | "-" | "+";
  text: string;
}

export interface Hunk {
  /** The `@@` line as written, to name the hunk in an error. */
  header: string;
  lines: HunkLine[];
  /** The zero-based line index at which the hunk's header says that its old text starts. */
  expectedAt?: number;
  /** Text from the `@@` lines that marks lines above the hunk, outermost first: a class, say, and then its method. */
  anchors: string[];
  /** True if the anchors are only a hint and need not match, as in a unified diff. */
  looseAnchors?: boolean;
  /** True if the hunk is marked with `*** End of File`. */
  atEnd?: boolean;
  /** Whether the old or the new text ends the file without a line break. */
  unterminated: { old?: boolean; new?: boolean };
}

/** What a patch does to one file. `from` is absent for a new file, and `to` for a deleted one. */
export interface FilePatch {
  from?: string | undefined;
  to?: string | undefined;
  /** True if `to` is a copy of `from`. Otherwise, two different paths mean a rename. */
  copy?: boolean;
  executable?: boolean;
  hunks: Hunk[];
}

export const newHunk = (header: string): Hunk => ({ header, lines: [], anchors: [], unterminated: {} });

/** Parses one line of a hunk. An empty line counts as context, because editors and models drop its leading space. */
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

/**
 * Parses a header such as `@@ -10,3 +10,4 @@ class A` into the old text's line number (if it has numbers), the old and
 * new line counts, and the anchor (`class A`).
 */
export function readHeader(header: string): { line?: number; oldCount: number; newCount: number; anchor: string } {
  const [ranges = "@@", line, oldCount = "1", newCount = "1"] =
    /^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@/.exec(header) ?? [];
  const anchor = header
    .slice(ranges.length)
    .replace(/^[\s.…]*@@|@@\s*$/g, "")
    .trim();
  return { ...(line && { line: Number(line) }), oldCount: Number(oldCount), newCount: Number(newCount), anchor };
}
