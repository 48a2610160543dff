// biome-ignore-all lint/suspicious/noControlCharactersInRegex: this file interprets control characters.

/** Whether text does more than print lines. A carriage return before a line feed is only a line ending. */
const HAS_CONTROLS = /[\x1b\x08]|\r(?!\n)/;
/** The escape sequences that leave text and cursor alone: colours, modes, titles, links and character sets. */
const DECORATION =
  /\x1b(?:\[[0-?]*[ -/]*[@HIL-~]|\[[<-?][0-?]*[A-K]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]+[0-~]|[0-?])/g;
/** A control character, a sequence that moves the cursor or erases, or a run of plain text. */
const TOKEN = /[\r\n\x08]|\x1b\[(\d*)[\d;]*([A-GJK])|[^\r\n\x08\x1b]+/g;
/** Programs move the cursor far to the right to find the edge of the screen. */
const MAX_COLUMNS = 500;
/** A line this long is no progress bar. Text is only ever added to it, since each overwrite would copy all of it. */
const MAX_REDRAWN_LENGTH = 10_000;

/** A screen without edges, so that no line is wrapped and none scrolls away. */
class Screen {
  readonly lines = [""];
  #row = 0;
  #column = 0;

  get #line(): string {
    return this.lines[this.#row] ?? "";
  }

  #moveTo(row: number, column: number): void {
    this.#row = Math.max(0, Math.min(row, this.lines.length - 1));
    this.#column = Math.max(0, Math.min(column, Math.max(this.#line.length, MAX_COLUMNS)));
  }

  #erase(mode: number): void {
    const line = this.#line;
    if (mode === 0) this.lines[this.#row] = line.slice(0, this.#column);
    else this.lines[this.#row] = mode === 1 ? " ".repeat(this.#column + 1) + line.slice(this.#column + 1) : "";
  }

  print(text: string): void {
    const line = this.#line;
    if (text === "\r") this.#column = 0;
    else if (text === "\b") this.#column = Math.max(0, this.#column - 1);
    else if (text === "\n") {
      this.lines[this.#row + 1] ??= "";
      this.#moveTo(this.#row + 1, 0);
    } else {
      const at = line.length > MAX_REDRAWN_LENGTH ? line.length : this.#column;
      const before = at >= line.length ? line.padEnd(at) : line.slice(0, at);
      this.lines[this.#row] = before + text + (at >= line.length ? "" : line.slice(at + text.length));
      this.#column = at + text.length;
    }
  }

  /** Carries out the sequence `ESC [ number letter`. Clearing the whole screen does nothing, as in a terminal's scrollback. */
  control(letter: string, number: number): void {
    const row = this.#row;
    const column = this.#column;
    const count = number || 1;
    if (letter === "A" || letter === "B") this.#moveTo(letter === "A" ? row - count : row + count, column);
    else if (letter === "C" || letter === "D") this.#moveTo(row, letter === "D" ? column - count : column + count);
    else if (letter === "E" || letter === "F") this.#moveTo(letter === "F" ? row - count : row + count, 0);
    else if (letter === "G") this.#moveTo(row, count - 1);
    else if (letter === "K") this.#erase(number);
    else if (number === 0) {
      this.#erase(0);
      this.lines.length = row + 1;
    }
  }
}

/**
 * What a terminal would show of a program's output: no colours, and only the last frame of a progress bar. Binary output
 * and plain text are returned as they are. `mask` hides secrets first, since one that is partly overwritten would no
 * longer be recognised.
 */
export function asOnScreen(output: string, mask: (text: string) => string): string {
  if (!HAS_CONTROLS.test(output) || output.includes("\0")) return output;
  const text = mask(output.replace(DECORATION, ""));
  if (!HAS_CONTROLS.test(text)) return text;
  const screen = new Screen();
  for (const [token, number, letter] of text.matchAll(TOKEN)) {
    if (letter) screen.control(letter, Number(number));
    else screen.print(token);
  }
  // Overwriting may have left half of an emoji.
  return screen.lines.join("\n").replace(/\p{Cs}/gu, "");
}
