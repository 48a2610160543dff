import { tryParseJson } from "./json.js";

const NEWLINE = 0x0a;
/** How much of each end of an oversized message is searched for its id, which as a top-level field is near one end. */
const EDGE_BYTES = 400;
const ID = String.raw`"id"\s*:\s*(-?\d+|"(?:[^"\\]|\\.)*")`;
const SIMPLE_FIELD = String.raw`"\w+"\s*:\s*"[^"\\]*"`;
const ID_FIRST = new RegExp(String.raw`^\s*\{\s*(?:${SIMPLE_FIELD}\s*,\s*)*${ID}`);
const ID_LAST = new RegExp(String.raw`${ID}(?:\s*,\s*${SIMPLE_FIELD})*\s*\}\s*$`);

/**
 * Returns a function that takes a stream's chunks and calls `onLine` with each line. A line over `maxBytes` is dropped
 * without being buffered (the MCP SDK would close the connection), and `onDropped` gets its request id, if found.
 */
export function splitMessages(
  maxBytes: number,
  onLine: (line: string) => void,
  onDropped?: (id: string | number | undefined) => void,
): (chunk: Buffer) => void {
  let held: Buffer[] = [];
  let size = 0;
  let start = "";
  let end = "";

  function take(piece: Buffer): void {
    size += piece.length;
    held.push(piece);
    if (size <= maxBytes) return;
    start ||= Buffer.concat(held, EDGE_BYTES).toString();
    for (const part of held.slice(-2)) end = (end + part.subarray(-EDGE_BYTES).toString()).slice(-EDGE_BYTES);
    held = [];
  }

  return (chunk) => {
    for (let from = 0, to = 0; from < chunk.length; from = to) {
      const newline = chunk.indexOf(NEWLINE, from);
      to = newline === -1 ? chunk.length : newline + 1;
      if (newline !== -1 && size === 0 && to - from <= maxBytes) {
        onLine(chunk.toString("utf8", from, to));
        continue;
      }
      take(chunk.subarray(from, to));
      if (newline === -1) break;
      if (size <= maxBytes) onLine(Buffer.concat(held).toString());
      else {
        const id = tryParseJson(ID_FIRST.exec(start)?.[1] ?? ID_LAST.exec(end)?.[1] ?? "");
        onDropped?.(typeof id === "string" || typeof id === "number" ? id : undefined);
      }
      held = [];
      size = 0;
      start = "";
      end = "";
    }
  };
}

/** Returns a function that sends a message as one line of JSON. Messages sent in the same tick share one write. */
export function lineWriter(write: (lines: string) => void): (message: object) => void {
  let ready = "";
  function flush(): void {
    const lines = ready;
    ready = "";
    write(lines);
  }
  return (message) => {
    const line = `${JSON.stringify(message)}\n`;
    if (!ready) process.nextTick(flush);
    ready += line;
  };
}
