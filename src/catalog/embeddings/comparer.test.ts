import { mkdirSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { newId } from "../../base/hash.js";
import { createComparer } from "./comparer.js";
import { modelHome } from "./installed.js";
import { VectorCache } from "./vector-cache.js";
import { normalize } from "./vectors.js";

/** Counts the letters a and b. The real model is tested in test/interop/search-model.test.ts. */
const vectorOf = (text: string) => normalize(Float32Array.from("ab", (letter) => text.split(letter).length - 1));

function open(name = newId("vectors")) {
  mkdirSync(modelHome(), { recursive: true });
  const cache = new VectorCache({ cache: name });
  onTestFinished(() => cache.close());
  const seen = { encoded: [] as string[], starts: 0 };
  const comparer = createComparer({
    cache,
    async encode(text) {
      seen.encoded.push(text);
      return vectorOf(text);
    },
    startIndexer: async () => void seen.starts++,
  });
  const compare = async (query: string, texts?: string[]) => [...(await comparer({ collection: "c", texts, query }))];
  return { name, cache, seen, compare };
}

const MANY = Array.from({ length: 20 }, (_, number) => `a${number}`);

test("a few new texts get their vectors at once, and no other process makes them again", async () => {
  const first = open();
  expect(await first.compare("aa", ["a", "b"])).toEqual([1, 0]);
  const second = open(first.name);
  expect(await second.compare("bb", ["b", "a", "bbb"])).toEqual([1, 0, 1]);
  expect(second.seen).toEqual({ encoded: ["bbb", "bb"], starts: 0 });
});

test("many new texts are left to the indexer, and are used as they arrive", async () => {
  const { name, compare, seen } = open();
  expect(await compare("a", MANY)).toEqual(MANY.map(() => Number.NaN));
  expect(seen).toEqual({ encoded: [], starts: 1 });
  const indexer = open(name).cache;
  expect([indexer.nextQueued(), indexer.countQueued()]).toEqual(["a0", 20]);
  indexer.put("a0", vectorOf("a0"));
  expect([indexer.nextQueued(), indexer.countQueued()]).toEqual(["a1", 19]);
  await expect.poll(async () => (await compare("a")).slice(0, 2)).toEqual([1, Number.NaN]);
});

test("the queue holds a text once, none that has a vector, and the latest request first", () => {
  const { cache } = open();
  cache.put("a0", vectorOf("a0"));
  cache.enqueue(MANY);
  cache.enqueue(["b", "a5"]);
  expect([cache.nextQueued(), cache.countQueued()]).toEqual(["b", 20]);
});

test("a damaged vector is made again", async () => {
  const { cache, compare } = open();
  cache.put("a", Float32Array.of(0.2, 7));
  expect(await compare("aa", ["a"])).toEqual([1]);
});
