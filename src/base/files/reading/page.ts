import { isAscii } from "node:buffer";
import { readSync } from "node:fs";
import { setImmediate as yieldTurn } from "node:timers/promises";
import { ToolError } from "../../errors.js";
import { byteLength, charStart, MIB, nextCharStart, plural } from "../../text.js";
import type { Utf16Encoding } from "../media.js";
import { showBytes, withoutBom } from "../text-file.js";

const CHUNK_BYTES = MIB;
const NEWLINE = 0x0a;

export interface PageRequest {
  /** The number of the page's first line, counted from 1. */
  offset: number;
  limit: number;
  /** The byte at which to start within the first line, counted from 1. */
  column: number;
  maxBytes: number;
  numbered: boolean;
}

export interface Page {
  text: string;
  totalLines: number;
  /** The `offset` of the next page. Absent on the last page. */
  nextOffset?: number;
  /** The `column` of the next page. Present only if a single line was longer than a page. */
  nextColumn?: number;
}

/**
 * Reads the file in chunks, converting UTF-16 to UTF-8. Chunks share a buffer, so each is valid only until the next.
 */
async function* chunksOf(file: number, size: number, wide: Utf16Encoding | undefined): AsyncGenerator<Buffer> {
  const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, size));
  const decoder = wide && new TextDecoder(wide);
  for (let position = 0; position < size; ) {
    // A synchronous read is faster than a trip to the thread pool. Yield between chunks so that other calls can run.
    if (position > 0) await yieldTurn();
    const bytesRead = readSync(file, buffer, 0, buffer.length, position);
    if (bytesRead === 0) return;
    position += bytesRead;
    const chunk = buffer.subarray(0, bytesRead);
    yield decoder ? Buffer.from(decoder.decode(chunk, { stream: true })) : chunk;
  }
}

/** Counts the file's lines, and copies out a window of `size` bytes that begins at the requested line and column. */
async function scan(chunks: AsyncIterable<Buffer>, { offset, column }: PageRequest, size: number, signal: AbortSignal) {
  const kept: Buffer[] = [];
  let newlines = 0;
  let position = 0;
  let endsInNewline = true;
  let lineStart = offset === 1 ? 0 : undefined;
  let lineEnd = Number.POSITIVE_INFINITY;
  for await (const chunk of chunks) {
    signal.throwIfAborted();
    for (let at = chunk.indexOf(NEWLINE); at !== -1; at = chunk.indexOf(NEWLINE, at + 1)) {
      newlines++;
      if (newlines === offset - 1) lineStart = position + at + 1;
      else if (newlines === offset) lineEnd = position + at;
    }
    if (lineStart !== undefined) {
      const from = Math.min(lineStart + column - 1, lineEnd) - position;
      if (from + size > 0 && from < chunk.length)
        kept.push(Buffer.from(chunk.subarray(Math.max(0, from), from + size)));
    }
    position += chunk.length;
    if (chunk.length > 0) endsInNewline = chunk.at(-1) === NEWLINE;
  }
  return { window: Buffer.concat(kept), totalLines: newlines + (endsInNewline ? 0 : 1) };
}

/** Fills a page with lines from `window`. If the first line alone is too long, the page holds a part of it. */
function layOut(window: Buffer, totalLines: number, request: PageRequest): Page {
  const { offset, limit, column, maxBytes, numbered } = request;
  const lines: string[] = [];
  let room = maxBytes;
  let start = column > 1 ? nextCharStart(window, 0) : 0;
  // Fast path: most source code is ASCII, which can be decoded in one go, and has one byte for each character.
  const ascii = isAscii(window) ? window.toString("latin1") : undefined;
  const sizeOf = (line: string) => (ascii === undefined ? byteLength(line) : line.length);
  const show = (number: number, end: number) => {
    const text = ascii?.slice(start, end) ?? showBytes(window.subarray(start, end));
    const content = number === 1 && column === 1 ? withoutBom(text) : text;
    if (!numbered) return content;
    return `${number}\t${content.endsWith("\n") ? content.slice(0, content.endsWith("\r\n") ? -2 : -1) : content}\n`;
  };
  const page = (rest: Partial<Page>): Page => {
    const text = lines.join("");
    return { text: numbered ? text.slice(0, -1) : text, totalLines, ...rest };
  };

  for (let number = offset; number <= totalLines; number++) {
    if (lines.length === limit) return page({ nextOffset: number });
    const newline = ascii?.indexOf("\n", start) ?? window.indexOf(NEWLINE, start);
    const end = newline === -1 ? window.length : newline + 1;
    const line = show(number, end);
    const size = Math.max(sizeOf(line), end - start);
    // The window is longer than a page, so a line that the window cuts short never fits in `room`.
    if (size > room) {
      if (lines.length > 0) return page({ nextOffset: number });
      let cut = charStart(window, Math.min(end - 1, start + room - 24));
      // A byte that is not valid UTF-8 takes two bytes when shown, so halve the part if it still does not fit.
      if (byteLength(show(number, cut)) > room) cut = charStart(window, start + ((cut - start) >> 1));
      lines.push(show(number, cut));
      return page({ nextOffset: number, nextColumn: column + cut });
    }
    lines.push(line);
    room -= size;
    start = end;
  }
  return page({});
}

/** Reads one page of a text file. Memory use does not grow with the size of the file. */
export async function readPage(
  source: { file: number; size: number; wide?: Utf16Encoding | undefined },
  request: PageRequest,
  signal: AbortSignal,
): Promise<Page> {
  const chunks = chunksOf(source.file, source.size, source.wide);
  const { window, totalLines } = await scan(chunks, request, request.maxBytes + 8, signal);
  if (request.offset > Math.max(1, totalLines)) {
    const length = `there ${totalLines === 1 ? "is" : "are"} ${plural(totalLines, "line")}`;
    throw new ToolError("VALIDATION_ERROR", `offset ${request.offset} is past the end: ${length}.`, {
      next: `Use an offset from 1 to ${Math.max(1, totalLines)}.`,
      data: { totalLines },
    });
  }
  return layOut(window, totalLines, request);
}
