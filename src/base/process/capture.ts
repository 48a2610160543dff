import { charStart, nextCharStart } from "../text.js";

export interface Captured {
  text: string;
  /** How much longer the stream was than `text`, which has a note where its middle is missing. */
  droppedBytes: number;
}

/** Collects a stream in bounded memory: all of it up to `maxBytes`, and beyond that its start and its end. */
export class Capture {
  readonly #half: number;
  readonly #start: Buffer[] = [];
  #total = 0;
  /** The latest bytes, written round and round, so that no chunk of a long stream stays referenced. */
  #ring: Buffer | undefined;

  constructor(maxBytes: number) {
    this.#half = Math.ceil(maxBytes / 2);
  }

  add(chunk: Buffer): void {
    let used = Math.max(0, Math.min(chunk.length, this.#half - this.#total));
    if (used > 0) this.#start.push(chunk.subarray(0, used));
    this.#total += used;
    while (used < chunk.length) {
      this.#ring ??= Buffer.allocUnsafeSlow(this.#half);
      const copied = chunk.copy(this.#ring, this.#total % this.#half, used);
      used += copied;
      this.#total += copied;
    }
  }

  result(): Captured {
    const ring = this.#ring ?? Buffer.alloc(0);
    if (this.#total <= 2 * this.#half) {
      const rest = ring.subarray(0, Math.max(0, this.#total - this.#half));
      return { text: Buffer.concat([...this.#start, rest]).toString(), droppedBytes: 0 };
    }
    const seam = this.#total % this.#half;
    const whole = Buffer.concat([...this.#start, ring.subarray(seam), ring.subarray(0, seam)]);
    // The note is written over the start's last bytes, which saves a copy of everything.
    const noteFor = (bytes: number) => `\n[${bytes} bytes were not kept]\n`;
    const from = charStart(whole, Math.max(0, this.#half - noteFor(this.#total).length));
    const to = nextCharStart(whole, Math.max(this.#half, noteFor(this.#total).length));
    const noteEnd = from + whole.write(noteFor(this.#total - whole.length + to - from), from);
    const length = noteEnd + whole.copy(whole, noteEnd, to);
    return { text: whole.toString("utf8", 0, length), droppedBytes: this.#total - length };
  }
}
