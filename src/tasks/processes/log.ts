import { appendFileSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { StringDecoder } from "node:string_decoder";
import { stripVTControlCharacters } from "node:util";
import { errnoOf } from "../../base/errors.js";
import { entryAt, namesIn } from "../../base/files/paths.js";
import { MIB } from "../../base/text.js";

/** A log is rotated between at most two files of about this size. Each is named after its byte offset in the output. */
const PART_BYTES = MIB;
const MAX_LINE_LENGTH = 64 * 1024;
/** How long to hold back an unfinished line, such as a prompt, before writing it. */
const PARTIAL_LINE_MS = 300;

const partAt = (folder: string, start: number) => join(folder, `${start}.log`);

const startsIn = (folder: string) =>
  namesIn(folder)
    .flatMap((name) => (/^\d+\.log$/.test(name) ? Number.parseInt(name, 10) : []))
    .sort((a, b) => a - b);

/** Returns the function that adds text to the log in `folder`, after what is there. */
export function openLog(folder: string, partBytes = PART_BYTES): (text: string) => void {
  const starts = startsIn(folder);
  let older = starts.at(-2) ?? -1;
  let start = starts.at(-1) ?? 0;
  let end = start + (entryAt(partAt(folder, start))?.size ?? 0);
  return (text) => {
    try {
      if (end - start >= partBytes) {
        rmSync(partAt(folder, older), { force: true });
        older = start;
        start = end;
      }
      appendFileSync(partAt(folder, start), text, { mode: 0o600 });
      end += Buffer.byteLength(text);
    } catch {
      // If the disk is full, lose these lines rather than disturb the running process.
    }
  };
}

/** Keeps only the last frame of each line that a progress bar has redrawn. A frame that may yet be redrawn ends its line. */
function lastFrames(text: string): string {
  if (!text.includes("\r")) return text;
  const lines = text.split("\n");
  const frames = lines.map((line) => line.split("\r").findLast(Boolean) ?? "").join("\n");
  return lines.at(-1)?.includes("\r") ? `${frames}\n` : frames;
}

/** Buffers a stream into whole lines without colour codes, so that a secret is not split before `write` masks it. */
export function lineBuffer(write: (text: string) => void): { add(chunk: Buffer): void; flush(): void } {
  const decoder = new StringDecoder();
  let pending = "";
  let timer: NodeJS.Timeout | undefined;
  function release(length: number): void {
    if (length > 0) write(lastFrames(stripVTControlCharacters(pending.slice(0, length))));
    pending = pending.slice(length);
  }
  const flush = () => release(pending.length);
  return {
    flush,
    add(chunk) {
      clearTimeout(timer);
      pending += decoder.write(chunk);
      release(pending.lastIndexOf("\n") + 1);
      if (pending.length > MAX_LINE_LENGTH) flush();
      else if (pending) timer = setTimeout(flush, PARTIAL_LINE_MS).unref();
    },
  };
}

export interface Excerpt {
  text: string;
  /** The byte offsets of `text` in the process's whole output. */
  start: number;
  end: number;
}

/** Reads the log from the byte offset `after`, or from its oldest remaining byte if that is later. */
export function readLog(folder: string, after = 0): Excerpt {
  const starts = startsIn(folder).filter((_start, index, all) => (all[index + 1] ?? Number.POSITIVE_INFINITY) > after);
  try {
    const bytes = Buffer.concat(starts.map((start) => readFileSync(partAt(folder, start))));
    const [first = 0] = starts;
    const skipped = Math.min(bytes.length, Math.max(0, after - first));
    return { text: bytes.toString("utf8", skipped), start: first + skipped, end: first + bytes.length };
  } catch (error) {
    // The older file was rotated away during the read, so read again.
    if (errnoOf(error) === "ENOENT") return readLog(folder, after);
    throw error;
  }
}
