import { stripVTControlCharacters } from "node:util";
import { clip } from "../../../../base/text.js";

const LAST_LINES = 50;
const MAX_EARLIER_LINES = 15;
const ERROR_LINE = /^##\[error\]|\b(FAIL(ED)?|ERROR|\w*Error|error( \w+|\[\w+\])?:|panic(ked)?|not ok)|[✗✖×]/;

/** Splits a job's log into lines, without colour codes and timestamps. */
export const linesOf = (log: string): string[] =>
  stripVTControlCharacters(log)
    .trimEnd()
    .split(/\r?\n/)
    .map((line) => line.replace(/^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z ?/, ""));

/**
 * Extracts the first failed step from a job's log: its command, its first error lines and its last lines. The end of
 * the log would not do, because clean-up steps follow the failure.
 */
export function failingPart(log: string): string {
  const lines = linesOf(log);
  const isStep = (line: string) => line.startsWith("##[group]Run ") || line === "Post job cleanup.";
  const isError = (line: string) => line.startsWith("##[error]");
  const firstError = lines.findIndex(isError);
  const failedStep = lines.findLastIndex((line, at) => at < firstError && isStep(line));
  const start = Math.max(0, failedStep);
  const following = lines.findIndex((line, at) => at > firstError && isStep(line));
  const end =
    firstError < 0
      ? lines.length
      : lines.findLastIndex((line, at) => (following < 0 || at < following) && isError(line)) + 1;
  const [command = "", ...step] = lines.slice(start, end).filter((line) => line !== "##[endgroup]");
  const before = step.slice(0, -LAST_LINES);
  const earlier = before.filter((line) => ERROR_LINE.test(line)).slice(0, MAX_EARLIER_LINES);
  const gap = before.length > earlier.length ? [`[${before.length - earlier.length} lines left out]`] : [];
  return [command, ...earlier, ...gap, ...step.slice(-LAST_LINES)]
    .map((line) => clip(line.replace(/^##\[group\]/, ""), 300))
    .join("\n");
}
