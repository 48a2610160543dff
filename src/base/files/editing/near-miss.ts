import { clip, countNewlines } from "../../text.js";

const MAX_LINES_SHOWN = 12;
export const MAX_LINES_SCORED = 100_000;
const LINE_NUMBER = /^\s*\d+(\t|: ?|→)/;

const collapseSpaces = (line: string) => line.replace(/\s+/g, " ").trim();

export const showLine = (line: string, index: number): string => `${index + 1}\t${clip(line, 240)}`;

function showLines(lines: string[], from: number, count: number): string {
  return lines
    .slice(from, from + Math.min(count, MAX_LINES_SHOWN))
    .map((line, index) => showLine(line, from + index))
    .join("\n");
}

function bigramsOf(line: string): Set<string> {
  const pairs = new Set<string>();
  for (let at = 0; at < Math.min(line.length - 1, 200); at++) pairs.add(line.slice(at, at + 2));
  return pairs;
}

/**
 * Finds the index in `lines` at which `wanted` most likely starts. Its five most distinctive lines each vote for the
 * starts that would align them with a similar line of the file, measured by shared character pairs.
 */
function likeliestStart(lines: string[], wanted: string[]): number | undefined {
  const voters = wanted
    .map((line, index) => ({ index, pairs: bigramsOf(line) }))
    .sort((a, b) => b.pairs.size - a.pairs.size)
    .slice(0, 5);
  const votes = new Map<number, number>();
  lines.forEach((line, at) => {
    const pairs = bigramsOf(line);
    for (const voter of voters) {
      let shared = 0;
      for (const pair of voter.pairs) if (pairs.has(pair)) shared++;
      const likeness = shared && (2 * shared) / (pairs.size + voter.pairs.size);
      const start = Math.max(0, at - voter.index);
      if (likeness > 0.2) votes.set(start, (votes.get(start) ?? 0) + likeness ** 2);
    }
  });
  return [...votes].sort((a, b) => b[1] - a[1])[0]?.[0];
}

function describeWhitespace(found: string[], wanted: string[]): string {
  const tabs = (lines: string[]) => lines.some((line) => line.includes("\t"));
  if (tabs(found) === tabs(wanted)) return "It differs only in spaces or indentation.";
  return tabs(found)
    ? "The file has tabs where your text has spaces."
    : "The file has spaces where your text has tabs.";
}

/** Explains why the text `wanted` is not in the file's `lines`, if the cause is clear, and shows the closest lines. */
export function explainMiss(lines: string[], wanted: string[]): string {
  if (lines.length === 0) return "The file is empty.";
  const numbered = wanted.some(Boolean) && wanted.every((line) => line === "" || LINE_NUMBER.test(line));
  const collapsed = lines.slice(0, MAX_LINES_SCORED).map(collapseSpaces);
  const target = wanted.map((line) => collapseSpaces(numbered ? line.replace(LINE_NUMBER, "") : line));
  const joined = collapsed.join("\n");
  const at = target.some(Boolean) ? joined.indexOf(target.join("\n")) : -1;
  if (at !== -1) {
    const start = countNewlines(joined, at);
    const cause = numbered
      ? "Leave out the line numbers that fs.read shows."
      : describeWhitespace(lines.slice(start, start + wanted.length), wanted);
    return `${cause} The nearest lines:\n${showLines(lines, start, wanted.length)}`;
  }
  const start = likeliestStart(collapsed, target);
  if (start === undefined) return `Nothing in it is similar. It starts:\n${showLines(lines, 0, 5)}`;
  // In a long text, show the part around the first line that differs.
  const differs = Math.max(
    0,
    target.findIndex((line, index) => !collapsed[start + index]?.includes(line)),
  );
  const skipped = Math.max(0, Math.min(differs, lines.length - start) - MAX_LINES_SHOWN / 2);
  return `The nearest lines:\n${showLines(lines, Math.max(0, start + skipped - 1), wanted.length - skipped + 2)}`;
}
