import fc from "fast-check";
import { expect, test } from "vitest";
import { decodeText } from "../text-file.js";
import { replaceText } from "./replace.js";

test("any text file decodes and encodes to the same bytes", () => {
  const piece = fc.oneof(
    fc.uint8Array({ min: 1, maxLength: 4 }),
    fc.string({ unit: "binary", maxLength: 3 }).map((text) => Buffer.from(text)),
    fc.constantFrom(Buffer.from("\uFEFF"), Buffer.of(0xff, 0xfe), Buffer.of(0xfe, 0xff), Buffer.from("\u{10080}")),
  );
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const bytes = Buffer.concat(pieces);
      const file = decodeText(bytes, "f");
      fc.pre(file !== undefined);
      expect(file.encode(file.text)).toEqual(bytes);
    }),
  );
});

test("an edit changes its match and no other byte, whatever the line endings", () => {
  const text = fc.array(fc.constantFrom("a", "é", "$&", "\t", "\n", "\r\n")).map((parts) => parts.join(""));
  fc.assert(
    fc.property(text, text, text, fc.stringMatching(/^[a-z$&'`]*$/), (before, middle, after, fresh) => {
      const file = decodeText(Buffer.from(`${before}<${middle}>${after}`), "f");
      const old = `<${middle.replaceAll("\r\n", "\n")}>`;
      expect(replaceText(file, { path: "f", old, new: fresh }).text).toBe(before + fresh + after);
    }),
  );
});
