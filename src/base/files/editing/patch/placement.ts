import { explainMiss } from "../near-miss.js";
import type { Hunk } from "./patch.js";

const MAX_ANCHOR_MATCHES = 200;

export type Fail = (reason: string, next?: string) => Error;

export interface Progress {
  /** The line after the previous hunk. */
  cursor: number;
  /** How far the previous hunk was from where it said. */
  drift: number;
  /** How many later hunks have the same old text. */
  duplicates: number;
  /** Hears that the whole file is about to be searched. */
  onSearch(): void;
}

/** Knuth-Morris-Pratt, so that a file of repeated lines costs no more than any other. */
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

/** Every index at which `wanted` starts: exactly, or failing that apart from trailing spaces. */
function occurrences(lines: string[], wanted: string[]): number[] {
  const exact = startsOf(lines, wanted);
  const trimmed = (all: string[]) => all.map((line) => line.trimEnd());
  return exact.length > 0 ? exact : startsOf(trimmed(lines), trimmed(wanted));
}

/** An anchor's line, and the end of the indented block that it opens. A line that opens none reaches to the file's end. */
interface AnchorRange {
  at: number;
  end: number;
  opensBlock: boolean;
}

function rangeOf(lines: string[], at: number): AnchorRange {
  const depth = (line = "") => line.search(/\S/);
  // A closing bracket at the same depth may only end a long signature.
  const inside = (line = "") =>
    depth(line) === -1 || depth(line) > depth(lines[at]) || /^\s*([)\]].*[:{]|\{)\s*$/.test(line);
  let end = at + 1;
  while (end < lines.length && inside(lines[end])) end++;
  const opensBlock = lines.slice(at + 1, end).some((line) => line.trim() !== "");
  return { at, end: opensBlock ? end : lines.length, opensBlock };
}

/** `def get` is in `def get(self):`, but not in `def get_all():`. */
function mentions(line: string, anchor: string): boolean {
  const at = line.indexOf(anchor);
  const splitsWord = (offset: number) => offset > 0 && /^\w\w$/.test(line.slice(offset - 1, offset + 1));
  return at !== -1 && !splitsWord(at) && !splitsWord(at + anchor.length);
}

/** The places that the anchors can mean, each anchor within the reach of the one before. */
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
  // An anchor may be only the nearest heading above, which is enough where the lines are in one place.
  if (hunk.looseAnchors || (starts.length === 1 && ranges.some(({ at }) => at <= (starts[0] ?? 0)))) return starts;
  throw fail("its lines are in the file, but not under its @@ line.");
}

/** The nearest unindented line, which git gives as a hunk's anchor. */
function headingAbove(lines: string[], start: number): string | undefined {
  let at = start - 1;
  while (at >= 0 && !/^[A-Za-z_$]/.test(lines[at] ?? "")) at--;
  return lines[at];
}

/** The index of the line at which `wanted`, the hunk's old text, starts. It refuses to guess between equal places. */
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
  // Where git's anchor agrees with the number, there is nothing to search.
  const heading = fitsAsNumbered ? headingAbove(lines, expected) : undefined;
  if (expected !== undefined && heading?.startsWith(hunk.anchors[0] ?? "")) return expected;

  onSearch();
  const all = candidates(lines, hunk, wanted, fail);
  // Hunks come in order, as a rule.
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
