import { expect, test } from "vitest";
import { printable } from "./text.js";

const tags = (text: string) => String.fromCodePoint(...[...text].map((letter) => 0xe0000 + letter.charCodeAt(0)));

test.each([
  "👨\u200d👩\u200d👧",
  "👩🏽\u200d💻",
  "🏳\ufe0f\u200d🌈",
  "🤷\u200d♀\ufe0f",
  "1\ufe0f\u20e3",
  `🏴${tags("gbsct\x7f")}`,
])("the emoji %s is printed whole", (emoji) => {
  expect(printable(`a ${emoji} b`)).toBe(`a ${emoji} b`);
});

test.each([
  ["r\u200dm", "r\\u{200d}m"],
  ["👩\u200dx", "👩\\u{200d}x"],
  ["👩\u200d\u200d💻", "👩\\u{200d}\\u{200d}💻"],
  ["👩\u202e💻\x1b", "👩\\u{202e}💻\\u{1b}"],
  [`🏴${tags("rm\x7f")}`, "🏴\\u{e0072}\\u{e006d}\\u{e007f}"],
])("invisible characters that make no emoji are spelt out: %#", (text, shown) => {
  expect(printable(text)).toBe(shown);
});
