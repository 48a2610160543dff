import { Transform } from "node:stream";

const NEWLINE = 0x0a;
/** A request's id is one of its outer fields, so it is near the start or near the end. */
const EDGE_BYTES = 400;
const ID = String.raw`"id"\s*:\s*(-?\d+|"(?:[^"\\]|\\.)*")`;
const SIMPLE_FIELD = String.raw`"\w+"\s*:\s*"[^"\\]*"`;
const ID_FIRST = new RegExp(String.raw`^\s*\{\s*(?:${SIMPLE_FIELD}\s*,\s*)*${ID}`);
const ID_LAST = new RegExp(String.raw`${ID}(?:\s*,\s*${SIMPLE_FIELD})*\s*\}\s*$`);

/**
 * Passes lines on, and drops any that is over `maxBytes` without holding it. The SDK would close the connection
 * instead. `onDropped` gets the request's id, where that can be told.
 */
export function limitMessages(maxBytes: number, onDropped: (id: string | number | undefined) => void): Transform {
  let held: Buffer[] = [];
  let size = 0;
  let [start, end] = ["", ""];

  function take(piece: Buffer): void {
    size += piece.length;
    held.push(piece);
    if (size <= maxBytes) return;
    start ||= Buffer.concat(held, EDGE_BYTES).toString();
    end = (
      end +
      held
        .slice(-2)
        .map((part) => part.subarray(-EDGE_BYTES).toString())
        .join("")
    ).slice(-EDGE_BYTES);
    held = [];
  }

  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      for (let from = 0; from < chunk.length; ) {
        const newline = chunk.indexOf(NEWLINE, from);
        const to = newline === -1 ? chunk.length : newline + 1;
        take(chunk.subarray(from, to));
        from = to;
        if (newline === -1) break;
        if (size <= maxBytes) this.push(held.length === 1 ? held[0] : Buffer.concat(held));
        else {
          const id = ID_FIRST.exec(start)?.[1] ?? ID_LAST.exec(end)?.[1];
          onDropped(id?.startsWith('"') ? id.slice(1, -1) : id && Number(id));
        }
        [held, size, start, end] = [[], 0, "", ""];
      }
      done();
    },
  });
}
