import { charStart, nextCharStart } from "../text.js";

export interface Captured {
  text: string;
  /** The stream's size minus the size of `text`. If the middle was dropped, `text` has a note in its place. */
  droppedBytes: number;
}

/** Collects a stream's output in bounded memory. Beyond `maxBytes`, only the start and the end are kept. */
export class Capture {
  readonly #half: number;
  readonly #start: Buffer[] = [];
  #total = 0;
  /** A ring buffer of the latest bytes. They are copied in, so that a long stream's chunks can be garbage collected. */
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
    // Write the note over the last bytes of the first half, which avoids another copy of the whole buffer.
    const noteFor = (bytes: number) => `\n[${bytes} bytes were not kept]\n`;
    const from = charStart(whole, Math.max(0, this.#half - noteFor(this.#total).length));
    const to = nextCharStart(whole, Math.max(this.#half, noteFor(this.#total).length));
    const noteEnd = from + whole.write(noteFor(this.#total - whole.length + to - from), from);
    const length = noteEnd + whole.copy(whole, noteEnd, to);
    return { text: whole.toString("utf8", 0, length), droppedBytes: this.#total - length };
  }
}
