import { explainMiss } from "../near-miss.js";
import type { Hunk } from "./patch.js";

const MAX_ANCHOR_MATCHES = 200;

export type Fail = (reason: string, next?: string) => Error;

export interface Progress {
  /** The index of the line after the previous hunk. */
  cursor: number;
  /** How many lines the previous hunk was away from its stated line number. */
  drift: number;
  /** How many later hunks have the same old text. */
  duplicates: number;
  /** Called before each search of the whole file. It may throw, to limit the work. */
  onSearch(): void;
}

/** Finds every index at which `wanted` starts in `lines`. Knuth-Morris-Pratt stays linear on repeated lines. */
function startsOf(lines: string[], wanted: string[]): number[] {
  const fallback = [0];
  const advance = (matched: number, line: string | undefined) => {
    let length = matched;
    while (length > 0 && wanted[length] !== line) length = fallback[length - 1] ?? 0;
    return wanted[length] === line ? length + 1 : 0;
  };
  for (let at = 1; at < wanted.length; at++) fallback.push(advance(fallback[at - 1] ?? 0, wanted[at]));
  const starts: number[] = [];
  for (let at = 0, matched = 0; at < lines.length; at++) {
    matched = advance(matched, lines[at]);
    if (matched === wanted.length) starts.push(at - matched + 1);
  }
  return starts;
}

/** Finds every index at which `wanted` starts. If there is no exact match, trailing white space is ignored. */
function occurrences(lines: string[], wanted: string[]): number[] {
  const exact = startsOf(lines, wanted);
  const trimmed = (all: string[]) => all.map((line) => line.trimEnd());
  return exact.length > 0 ? exact : startsOf(trimmed(lines), trimmed(wanted));
}

/**
 * The lines that an anchor (the text after `@@`) covers: from its own line, `at`, to the end of the indented block that
 * it opens. If it opens no block, the range runs to the end of the file.
 */
interface AnchorRange {
  at: number;
  end: number;
  opensBlock: boolean;
}

function rangeOf(lines: string[], at: number): AnchorRange {
  const depth = (line = "") => line.search(/\S/);
  // A line such as `) {` at the anchor's own indentation only ends a long signature, so the block goes on.
  const inside = (line = "") =>
    depth(line) === -1 || depth(line) > depth(lines[at]) || /^\s*([)\]].*[:{]|\{)\s*$/.test(line);
  let end = at + 1;
  while (end < lines.length && inside(lines[end])) end++;
  const opensBlock = lines.slice(at + 1, end).some((line) => line.trim() !== "");
  return { at, end: opensBlock ? end : lines.length, opensBlock };
}

/** Whether `line` contains `anchor` as whole words: `def get` is in `def get(self):`, but not in `def get_all():`. */
function mentions(line: string, anchor: string): boolean {
  const at = line.indexOf(anchor);
  const splitsWord = (offset: number) => offset > 0 && /^\w\w$/.test(line.slice(offset - 1, offset + 1));
  return at !== -1 && !splitsWord(at) && !splitsWord(at + anchor.length);
}

/** Finds the ranges that the last anchor can mean. Each anchor is searched for within the ranges of the one before. */
function anchorRanges(lines: string[], anchors: string[]): AnchorRange[] {
  let ranges: AnchorRange[] = [{ at: -1, end: lines.length, opensBlock: false }];
  for (const anchor of anchors) {
    const find = (matches: (line: string) => boolean) => {
      const found = new Set<number>();
      for (const { at, end } of ranges) {
        for (let index = at + 1; index < end && found.size < MAX_ANCHOR_MATCHES; index++)
          if (matches(lines[index] ?? "")) found.add(index);
      }
      return [...found];
    };
    const whole = find((line) => line.trim() === anchor);
    ranges = (whole.length > 0 ? whole : find((line) => mentions(line, anchor))).map((at) => rangeOf(lines, at));
  }
  return ranges;
}

function withinRanges(starts: number[], ranges: AnchorRange[]): number[] {
  const found = ranges.flatMap(({ at, end, opensBlock }) =>
    opensBlock ? starts.filter((start) => start >= at && start <= end) : (starts.find((start) => start >= at) ?? []),
  );
  return [...new Set(found)].sort((a, b) => a - b);
}

/** Finds every line index at which the hunk could apply, given its old text, `wanted`, and its anchors. */
function candidates(lines: string[], hunk: Hunk, wanted: string[], fail: Fail): number[] {
  const ranges = anchorRanges(lines, hunk.anchors);
  if (ranges.length === 0 && !hunk.looseAnchors) {
    const where =
      hunk.anchors.length > 1 ? "lines are not in the file, each within the one before" : "line is not in the file";
    throw fail(`its @@ ${where}. ${hunk.anchors.length > 1 ? "" : explainMiss(lines, hunk.anchors)}`.trimEnd());
  }
  if (wanted.length === 0)
    return hunk.anchors.length > 0 && ranges.length > 0 && !hunk.atEnd
      ? ranges.map(({ at }) => at + 1)
      : [lines.length];

  const starts = occurrences(lines, wanted);
  if (starts.length === 0) throw fail(`its lines are not in the file. ${explainMiss(lines, wanted)}`);
  const near = hunk.anchors.length > 0 ? withinRanges(starts, ranges) : starts;
  if (near.length > 0) return near;
  // The anchor may be just a heading above the hunk, not a block around it. Accept that if the hunk matches only once.
  if (hunk.looseAnchors || (starts.length === 1 && ranges.some(({ at }) => at <= (starts[0] ?? 0)))) return starts;
  throw fail("its lines are in the file, but not under its @@ line.");
}

/** Finds the nearest unindented line above `start`, which is the line that git prints after a hunk's `@@`. */
function headingAbove(lines: string[], start: number): string | undefined {
  let at = start - 1;
  while (at >= 0 && !/^[A-Za-z_$]/.test(lines[at] ?? "")) at--;
  return lines[at];
}

/**
 * Finds the index in `lines` at which `wanted`, the hunk's old text, starts. Throws if the text is missing, or if it
 * matches in several places and nothing says which is meant.
 */
export function placeHunk(
  lines: string[],
  hunk: Hunk,
  wanted: string[],
  { cursor, drift, duplicates, onSearch }: Progress,
  fail: Fail,
): number {
  const expected = hunk.expectedAt === undefined ? undefined : hunk.expectedAt + drift;
  if (expected !== undefined && wanted.length === 0) {
    if (expected > lines.length) throw fail(`the file has only ${lines.length} lines.`);
    return expected;
  }
  const fitsAsNumbered = expected !== undefined && wanted.every((line, index) => line === lines[expected + index]);
  if (fitsAsNumbered && hunk.anchors.length === 0) return expected;
  // If the hunk matches at its line number and the heading above agrees with its anchor, no search is needed.
  const heading = fitsAsNumbered ? headingAbove(lines, expected) : undefined;
  if (expected !== undefined && heading?.startsWith(hunk.anchors[0] ?? "")) return expected;

  onSearch();
  const all = candidates(lines, hunk, wanted, fail);
  // Hunks usually come in file order, so prefer matches after the previous hunk.
  const starts = all.some((start) => start >= cursor) ? all.filter((start) => start >= cursor) : all;
  if (hunk.atEnd || hunk.unterminated.old) return starts.at(-1) ?? 0;
  if (expected !== undefined)
    return starts.reduce((best, at) => (Math.abs(at - expected) < Math.abs(best - expected) ? at : best));
  if (starts.length <= duplicates + 1) return starts[0] ?? 0;
  const numbers = starts.slice(0, 8).map((at) => at + 1);
  throw fail(
    `it fits ${starts.length} places, at lines ${numbers.join(", ")}.`,
    "Add context lines until it fits one, and send the whole patch again.",
  );
}
