import { appendParagraph, cutParagraph, withEolOf } from "./appended.js";
import { UneditableFile } from "./uneditable-file.js";

export interface Markers {
  begin: string;
  end: string;
}

function find(text: string, { begin, end }: Markers): { start: number; stop: number } | undefined {
  // A marker counts only if it is alone on its line, because a sentence may mention a marker.
  const lines = (marker: string) =>
    [...text.matchAll(/^[ \t]*(.*\S)/gm)]
      .filter(([, line]) => line === marker)
      .map(({ index }) => text.indexOf(marker, index));
  const [start, again] = lines(begin);
  const [close] = lines(end);
  if (start === undefined && close === undefined) return undefined;
  if (start === undefined || close === undefined || close < start || (again ?? close) < close)
    throw new UneditableFile(`its markers "${begin}" and "${end}" are not a pair`);
  return { start, stop: close + end.length };
}

/** The lines between the markers, or undefined if the text has no such block. */
export function readBlock(text: string, markers: Markers): string[] | undefined {
  const found = find(text, markers);
  return found && text.slice(found.start, found.stop).split(/\r?\n/).slice(1, -1);
}

/** Replaces the lines between the markers, or appends a new block. Removes the block if `lines` is empty. */
export function writeBlock(text: string, markers: Markers, lines: string[]): string {
  const found = find(text, markers);
  if (lines.length === 0) return found ? cutParagraph(text, found.start, found.stop) : text;
  const block = [markers.begin, ...lines, markers.end].join("\n");
  return found
    ? text.slice(0, found.start) + withEolOf(text, block) + text.slice(found.stop)
    : appendParagraph(text, block);
}
