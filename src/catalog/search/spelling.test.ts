import fc from "fast-check";
import { expect, test } from "vitest";
import { createSpeller } from "./spelling.js";

test("any one slip is corrected", () => {
  fc.assert(
    fc.property(fc.stringMatching(/^[a-z]{5,15}$/), fc.nat(), fc.stringMatching(/^[a-z]$/), (word, place, letter) => {
      const at = place % (word.length - 1);
      const before = word.slice(0, at);
      const after = word.slice(at + 1);
      const swapped = before + word[at + 1] + word[at] + word.slice(at + 2);
      for (const typed of [before + after, before + letter + after, before + letter + word.slice(at), swapped]) {
        expect(createSpeller([word])(typed)).toEqual([word]);
      }
    }),
  );
});

test("short words, numbers and distant words are left alone", () => {
  const correct = createSpeller(["cat", "sha256", "commit"]);
  expect(["cta", "sha257", "kommet"].flatMap(correct)).toEqual([]);
});

test("four letters may be swapped or short of one, but not wrong", () => {
  expect(["mvoe", "ptch", "moxe"].map(createSpeller(["move", "patch"]))).toEqual([["move"], ["patch"], []]);
});

test("only the nearest words are given", () => {
  expect(createSpeller(["directors", "directory"])("direktory")).toEqual(["directory"]);
});
