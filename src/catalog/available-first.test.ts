import fc from "fast-check";
import { expect, test } from "vitest";
import { availableFirst } from "./available-first.js";

const rankingOf = (scores: number[]) => scores.map((score, tool) => ({ tool, score }));
const checks = (isAvailable, more = {}) => ({ isAvailable, isNamed: () => false, fitsFully: () => false, ...more });

test("an unavailable tool gives way to one that fits about as well, but not to a poor fit", async () => {
  expect(
    await availableFirst(
      rankingOf([10, 10, 9, 2]),
      4,
      checks(async (tool) => tool !== 0),
    ),
  ).toEqual([1, 2, 0, 3]);
});

test("an available tool is found behind many unavailable ones", async () => {
  expect(
    await availableFirst(
      rankingOf(Array(50).fill(1)),
      2,
      checks(async (tool) => tool === 49),
    ),
  ).toEqual([49, 0]);
});

test("tools that cannot get a place are not asked about", async () => {
  const asked: number[] = [];
  await availableFirst(
    rankingOf([9, 8, 7, 6, 5]),
    2,
    checks(async (tool) => asked.push(tool) > 0),
  );
  expect(asked).toEqual([0, 1]);
});

test("a smaller limit gives the start of the whole order", async () => {
  const tools = fc.array(
    fc.record({ score: fc.integer({ min: 1, max: 20 }), available: fc.boolean(), fits: fc.boolean() }),
  );
  await fc.assert(
    fc.asyncProperty(tools, fc.integer({ min: 1, max: 6 }), async (all, limit) => {
      const ranking = rankingOf(all.map(({ score }) => score).sort((a, b) => b - a));
      const pick = (count: number) =>
        availableFirst(
          ranking,
          count,
          checks(async (tool) => all[tool].available, { fitsFully: (tool) => all[tool].fits }),
        );
      expect(await pick(limit)).toEqual((await pick(100)).slice(0, limit));
    }),
  );
});
