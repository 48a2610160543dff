import { clip } from "../../../base/text.js";

const MAX_LINES = 100;
const MAX_LINE_BYTES = 500;

/** Keeps the latest lines of a log, such as a page's errors, and tracks which lines no tool result has shown yet. */
export class LineBuffer {
  #lines: string[] = [];
  #total = 0;
  #unseen = 0;

  constructor(private readonly mask: (text: string) => string) {}

  add(line: string): void {
    // Mask the line before cutting it, because half a secret would not be recognised.
    this.#lines = [...this.#lines, clip(this.mask(line), MAX_LINE_BYTES)].slice(-MAX_LINES);
    this.#total++;
    this.#unseen++;
  }

  /** Returns the first `max` unseen lines and a count of the rest, and marks all lines as seen. */
  takeNew(max: number): string[] {
    const shown = this.#unseen > 0 ? this.#lines.slice(-this.#unseen).slice(0, max) : [];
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
