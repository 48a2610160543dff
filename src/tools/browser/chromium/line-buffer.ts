import { clip } from "../../../base/text.js";

const MAX_LINES = 100;
const MAX_LINE_BYTES = 500;

/** The latest lines of one kind, and which of them no answer has carried yet. */
export class LineBuffer {
  #lines: string[] = [];
  #total = 0;
  #unseen = 0;

  constructor(private readonly mask: (text: string) => string) {}

  add(line: string): void {
    // Masked before it is cut, since half a secret would no longer be recognised.
    this.#lines = [...this.#lines, clip(this.mask(line), MAX_LINE_BYTES)].slice(-MAX_LINES);
    this.#total++;
    this.#unseen++;
  }

  /** The first few new lines, and a count of the rest. */
  takeNew(most: number): string[] {
    const shown = this.#unseen > 0 ? this.#lines.slice(-this.#unseen).slice(0, most) : [];
    const more = this.#unseen - shown.length;
    this.#unseen = 0;
    return more > 0 ? [...shown, `… and ${more} more`] : shown;
  }

  all(): { lines: string[]; total: number } {
    this.#unseen = 0;
    return { lines: this.#lines, total: this.#total };
  }

  clear(): void {
    this.#lines = [];
    this.#total = 0;
    this.#unseen = 0;
  }
}
