import { byteLength, clip } from "../../base/text.js";

export interface Section {
  title: string;
  lines: string[];
  /** The section gets this many bytes, if it needs them, before any section gets more than its own minimum. */
  minBytes: number;
  /** Sections with a lower rank get room first. */
  rank: number;
  /** The last line of a section that is cut after `shown` lines. It says which call returns the rest. */
  more(shown: number): string;
}

/** `text` on one line, in at most `maxBytes`. */
export const singleLine = (text: string, maxBytes = 200): string => clip(text.replace(/\s+/g, " "), maxBytes);

const frame = (section: Section, lines: string[]) => `## ${section.title}\n${lines.join("\n")}\n\n`;

function render(section: Section, maxBytes: number): string {
  const whole = frame(section, section.lines);
  if (byteLength(whole) <= maxBytes) return whole;
  let room = maxBytes - smallestSize(section);
  const shown: string[] = [];
  for (const line of section.lines) {
    if (byteLength(line) + 1 > room) {
      // One long paragraph should not leave its section empty.
      return frame(section, [...shown, ...(room > 300 ? [clip(line, room - 1)] : []), section.more(shown.length)]);
    }
    room -= byteLength(line) + 1;
    shown.push(line);
  }
  return frame(section, shown);
}

/** The size of a section with only its title and `more` line, plus 8 bytes for longer numbers in that line. */
const smallestSize = (section: Section) => byteLength(frame(section, [section.more(0)])) + 8;

/** Joins the sections in at most `maxBytes`. No section is dropped: one that is cut says where to get the rest. */
export function layOut(preamble: string, all: Section[], maxBytes: number): string {
  const shares = all
    .filter(({ lines }) => lines.length > 0)
    .map((section) => {
      const wanted = byteLength(frame(section, section.lines));
      return { section, wanted, bytes: Math.min(wanted, smallestSize(section)) };
    });
  let room = maxBytes - byteLength(preamble) - shares.reduce((sum, { bytes }) => sum + bytes, 0);
  const byRank = shares.toSorted((a, b) => a.section.rank - b.section.rank);
  // Two passes: first give each section its minimum, then hand out the remaining room.
  for (const limitOf of [(section: Section) => section.minBytes, () => maxBytes]) {
    for (const share of byRank) {
      const extra = Math.max(0, Math.min(room, Math.min(share.wanted, limitOf(share.section)) - share.bytes));
      share.bytes += extra;
      room -= extra;
    }
  }
  return `${(preamble + shares.map(({ section, bytes }) => render(section, bytes)).join("")).trimEnd()}\n`;
}
