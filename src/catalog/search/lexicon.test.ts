import fc from "fast-check";
import { stem } from "porter2";
import { expect, test } from "vitest";
import { DIMENSIONS, loadLexicon, UNKNOWN } from "./lexicon.js";

const lexicon = loadLexicon();
const rank = (word: string) => lexicon.rankOf(stem(word));

test("a common word is less rare than an uncommon one, and an unknown word is rarest", () => {
  expect(lexicon.rarity(rank("want"))).toBeLessThan(lexicon.rarity(rank("weather")));
  expect(rank("zzzqqq")).toBe(UNKNOWN);
  expect(lexicon.rarity(UNKNOWN)).toBe(1);
});

test("stems and vectors line up", () => {
  expect(lexicon.similarity(rank("folder"), rank("directory"))).toBeGreaterThan(0.4);
  expect(lexicon.similarity(rank("folder"), rank("banana"))).toBeLessThan(0.2);
});

test("the similarity of the packed bits is the cosine of the unpacked vectors", () => {
  function unpack(of: number) {
    const vector = new Float32Array(DIMENSIONS);
    lexicon.addTo(vector, of, 1);
    return vector;
  }
  fc.assert(
    fc.property(fc.nat(10_000), fc.nat(10_000), (one, other) => {
      const a = unpack(one);
      const b = unpack(other);
      const dot = a.reduce((sum, value, at) => sum + value * (b[at] ?? 0), 0);
      expect(lexicon.similarity(one, other)).toBeCloseTo(dot / Math.hypot(...a) / Math.hypot(...b));
    }),
  );
});
