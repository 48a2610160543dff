import fc from "fast-check";
import { expect, test } from "vitest";
import { insertJson, parseJsonc, removeJson } from "./jsonc-edit.js";

const comment = fc.constantFrom("", "", " // a, b }", " /* c, */");

/** Generates the text of a JSON object, in the various layouts that people write. */
const object = fc
  .record({
    members: fc.array(fc.tuple(fc.constantFrom("1", '"https://x//y"', '{ "a": [1,] }'), comment), { maxLength: 3 }),
    trailingComma: fc.boolean(),
    indent: fc.constantFrom("  ", "    ", "\t"),
    eol: fc.constantFrom("\n", "\r\n"),
    lastComment: fc.boolean(),
    oneLine: fc.boolean(),
  })
  .map(({ members, trailingComma, indent, eol, lastComment, oneLine }) => {
    const comma = (index) => (trailingComma || index < members.length - 1 ? "," : "");
    const lines = members.map(([value, note], index) => `"k${index}": ${value}${comma(index)}${oneLine ? "" : note}`);
    if (lastComment) lines.push(oneLine ? "/* end */" : "// end");
    if (lines.length === 0) return `{}${eol}`;
    return oneLine ? `{ ${lines.join(" ")} }` : `{${lines.map((line) => eol + indent + line).join("")}${eol}}${eol}`;
  });

test("an insertion adds just its value, and removing it gives the same bytes back", () => {
  fc.assert(
    fc.property(object, fc.constantFrom(1, { a: ["b", "c"], d: { e: "$& //" } }), (text, value) => {
      const edited = insertJson(text, [], "new", value);
      expect(parseJsonc(edited)).toEqual({ ...parseJsonc(text), new: value });
      expect(removeJson(edited, ["new"])).toBe(text);
    }),
  );
});

test("removing any member keeps the others and every comment", () => {
  const comments = (text) => text.match(/\/\/ .*|\/\*.*?\*\//g);
  fc.assert(
    fc.property(object, fc.constantFrom("k0", "k1", "k2"), (text, key) => {
      const { [key]: _removed, ...rest } = parseJsonc(text);
      expect(parseJsonc(removeJson(text, [key]))).toEqual(rest);
      expect(comments(removeJson(text, [key]))).toEqual(comments(text));
    }),
  );
});
