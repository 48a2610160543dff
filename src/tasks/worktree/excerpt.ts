import { byteLength, head, tail } from "../../base/text.js";

const MAX_BYTES = 12_000;
/** A log up to this size is shown whole. */
const SHORT_BYTES = 3000;
const LINES_BEFORE = 3;
/** The shortest passage that counts as a repeat. Shorter ones may match by chance, and are cheap to show. */
const REPEAT_LINES = 6;
/** Longer logs are not searched for repeats, because that takes many times the memory of the log itself. */
const MAX_COMPARED_LINES = 10_000;
const PASSED = /^\s*(ok\b|✓|✔|√|PASS\b|--- PASS|=== RUN)|\bPASSED\b|\.\.\. ok$/;
const FAILED = /^\s*(not ok\b|✗|✖|×|●|panic:|Traceback\b)|\bFAIL(ED|URES?)?\b|[Ee]rror\b|\bERRORS?\b/;
/** Package managers and make print these lines after every failure, so they do not show where it began. */
const WRAPPER = /^\s*(npm (error|ERR)|error Command failed|ELIFECYCLE|make(\[\d+\])?: )/;

/** Replaces repeated passages with "[… as above]". One bug often fails many tests with the same stack trace. */
function withoutRepeats(lines: string[]): string[] {
  if (lines.length > MAX_COMPARED_LINES) return lines;
  const firstSeen = new Map<string, number>();
  const repeated = new Set<number>();
  for (let start = 0; start + REPEAT_LINES <= lines.length; start++) {
    const passage = lines.slice(start, start + REPEAT_LINES).join("\n");
    const first = firstSeen.get(passage);
    if (first === undefined) firstSeen.set(passage, start);
    else if (first + REPEAT_LINES <= start) for (let line = 0; line < REPEAT_LINES; line++) repeated.add(start + line);
  }
  return lines.flatMap((line, index) => {
    if (!repeated.has(index)) return line;
    return repeated.has(index - 1) ? [] : "[… as above]";
  });
}

/** Shortens a failed check's log: starts just before the first failure, and leaves out the tests that passed. */
export function excerptOf(log: string): string {
  if (byteLength(log) <= SHORT_BYTES) return log;
  const lines = log.split("\n").filter((line) => !PASSED.test(line));
  const first = lines.findIndex((line) => FAILED.test(line) && !WRAPPER.test(line));
  if (first === -1) return tail(log, MAX_BYTES);
  const from = Math.max(0, first - LINES_BEFORE);
  // Keep the first line of the paragraph, because ESLint names the file only there.
  const paragraph = lines.lastIndexOf("", first) + 1;
  const heading = paragraph < from ? [lines[paragraph], "[…]"] : [];
  const failures = withoutRepeats(lines.slice(from));
  const kept = ["[From the first failure on, without what passed:]", ...heading, ...failures].join("\n");
  // Keep more of the end than of the start, because test runners print their summary last.
  return byteLength(kept) <= MAX_BYTES ? kept : `${head(kept, MAX_BYTES / 3)}\n[…]\n${tail(kept, (MAX_BYTES * 2) / 3)}`;
}
