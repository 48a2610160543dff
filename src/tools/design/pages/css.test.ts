import fc from "fast-check";
import { expect, test } from "vitest";
import { inlineCss } from "./css.js";

const FILES = { "b.css": "b{}" };
const sources = {
  find: (name) => (Object.hasOwn(FILES, name) ? name : undefined),
  text: (name) => FILES[name],
  embed: (address) => (address.startsWith("data:") ? address : `data:${address}`),
};

test.each([
  ["a{b:url(x.png)}", 'a{b:url("data:x.png")}'],
  ["a{b:image-set(URL( 'x y.png' ) 2x)}", 'a{b:image-set(url("data:x y.png") 2x)}'],
  [String.raw`a{b:u\72l(x\2epng)}`, 'a{b:url("data:x.png")}'],
  ['a{--b:url(data:,x);content:"url(x)"}/* url(x) */', 'a{--b:url(data:,x);content:"url(x)"}/* url(x) */'],
  ['@import "b.css";a{}', "b{}a{}"],
  ["@import url(b.css)", "b{}"],
  ['@import "missing.css";a{}', "a{}"],
  [
    '@IMPORT /* c */ "b.css" layer(base) supports((a:b) and (not (c:d))) screen and (width > 1px);',
    "@media screen and (width > 1px){@supports ((a:b) and (not (c:d))){@layer base{b{}}}}",
  ],
  ["a{b:url(x.png", 'a{b:url("data:x.png")'],
])("%s becomes %s", (css, expected) => {
  expect(inlineCss(css, "a.css", sources)).toBe(expected);
});

test("styles that point to nothing stay as they were written, however broken", () => {
  const piece = fc.constantFrom(..."a{}()[];:,\"'\\\n @#1.".split(""), "/*", "*/", "rgb(", "é");
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 40 }), (pieces) => {
      expect(inlineCss(pieces.join(""), "a.css", sources)).toBe(pieces.join(""));
    }),
  );
});

test("styles that are nested without end are refused by name", () => {
  expect(() => inlineCss("(".repeat(100_000), "a.css", sources)).toThrow(/a\.css are nested too deeply/);
});
