import fc from "fast-check";
import { expect, test } from "vitest";
import { withoutLiterals } from "./literals.js";
import { createRanker } from "./ranker.js";

const ranker = createRanker([
  { title: "image.resize", text: "Resize an image." },
  { title: "image.crop", text: "Crop an image." },
  { title: "ticket.create", text: "Create a ticket." },
  { title: "git.listHTTPHooks", text: "List them. See <https://example.com/a>", keywords: "callback" },
]);
const search = (query: string, cosines?: number[], accept?: (index: number) => boolean) =>
  ranker.search(query, {
    limit: 5,
    accept,
    cosines: cosines && Float32Array.from(cosines.flatMap((cosine) => [0, cosine])),
  });

test("the passages are the first sentence and the whole, with the name as words and no address", () => {
  expect(ranker.passages().slice(6)).toEqual([
    "list HTTP Hooks: List them.",
    "git list HTTP Hooks: List them. See  callback",
  ]);
});

test.each([
  ['delete the branch "banana bread"', "delete the branch"],
  ["count lines in /var/log/mail", "count lines in"],
  ['find "integer cents"', 'find "integer cents"'],
])("for %s, the model reads: %s", (query, read) => {
  expect(withoutLiterals(query)).toBe(read);
});

test("the cosine decides between equal matches by words", () => {
  expect(search("image", [0.3, 0.5, 0, 0]).slice(0, 2)).toEqual([1, 0]);
  expect(search("image", [0.5, 0.3, 0, 0]).slice(0, 2)).toEqual([0, 1]);
});

test("a document that shares no word is found if its cosine is high, and only then", () => {
  expect(search("zzzqqq", [0.1, 0.2, 0.6, 0.1])).toEqual([2]);
  expect(search("zzzqqq", [0.1, 0.2, 0.2, 0.1])).toEqual([]);
  expect(search("zzzqqq", [0.1, 0.2, 0.6, 0.1], (index) => index !== 2)).toEqual([]);
});

test("one shared word is no match if the model finds the query foreign, unless it is most of the query", () => {
  expect(search("crop rotation for wheat farmers", [0, 0.1, 0, 0])).toEqual([]);
  expect(search("crop", [0, 0.1, 0, 0])[0]).toBe(1);
});

test.each(["", "?", "what is the"])("%j finds nothing, whatever the model says", (query) => {
  expect(search(query, [0.9, 0.9, 0.9, 0.9])).toEqual([]);
});

test("a document without a vector keeps its place, and the others are still found by meaning", () => {
  expect(search("resize image", [Number.NaN, 0.7, 0.5, 0]).slice(0, 3)).toEqual([0, 1, 2]);
});

test("with no vector at all, the order is that by words", () => {
  fc.assert(
    fc.property(fc.subarray(["image", "crop", "create", "list", "ticket", "picture"]), (words) => {
      expect(search(words.join(" "), Array(4).fill(Number.NaN))).toEqual(search(words.join(" ")));
    }),
  );
});
