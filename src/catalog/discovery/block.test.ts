import fc from "fast-check";
import { SaxesParser } from "saxes";
import { expect, test } from "vitest";
import { fitBlock } from "./block.js";

const text = fc.oneof(
  fc.string({ unit: "binary" }),
  fc.string({ unit: fc.constantFrom("<", "&", '"', "]]>", "\n", "\0", "\ud800", "a long word "), size: "medium" }),
);
const tool = fc.record({
  id: text,
  name: text,
  description: text,
  whenToUse: text,
  instructions: text,
  available: fc.boolean(),
});

test("the block is well-formed XML within its cap, whatever the text", () => {
  fc.assert(
    fc.property(fc.array(tool, { minLength: 1 }), fc.integer({ min: 200, max: 5000 }), (tools, maxBytes) => {
      const fitted = fitBlock(tools, maxBytes);
      expect(Buffer.byteLength(fitted)).toBeLessThanOrEqual(maxBytes);
      const [xml] = /^<available-tools>.*<\/available-tools>/s.exec(fitted);
      expect(() => new SaxesParser().write(xml).close()).not.toThrow();
    }),
  );
});

test("instructions give way first, then descriptions, and only then whole tools", () => {
  const tools = ["a", "b", "c"].map((id) => ({
    id,
    name: id,
    description: "D".repeat(200),
    whenToUse: "",
    instructions: "I".repeat(200),
    available: true,
  }));
  const left = (maxBytes) =>
    [/I{10}/g, /D{200}/g, /<tool /g].map((pattern) => (fitBlock(tools, maxBytes).match(pattern) ?? []).length);
  expect(left(5000)).toEqual([60, 3, 3]);
  expect(left(1000)).toEqual([0, 3, 3]);
  expect(left(600)).toEqual([0, 0, 3]);
  expect(left(250)).toEqual([0, 0, 1]);
});
