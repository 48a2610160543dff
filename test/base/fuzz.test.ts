import fc from "fast-check";
import { expect, test } from "vitest";
import { mutated, parsers } from "../support/parsers.js";

const PARSERS = parsers();
const named = (name) => PARSERS.find((parser) => parser.name === name);

test.for(PARSERS)("$name, however damaged, is read or refused with a reason", async ({ sample, pieces, read }) => {
  const edit = fc.tuple(fc.nat(200), fc.nat(3), fc.constantFrom("", ...pieces));
  const texts = fc.array(edit, { maxLength: 4 }).map((edits) => mutated(sample, edits));
  const property = fc.asyncProperty(texts, async (text) => {
    await expect(read(text)).resolves.toBeUndefined();
  });
  await fc.assert(property, { numRuns: Number(process.env.TEST_RUNS ?? 60) });
});

test.for([
  ["manifest.config.json", '{"version": {"toString": 1}, "sources": [{"kind": {"toString": 1}}]}'],
  ["manifest.config.json", '{"sources": [{"kind": "mcp", "name": "a", "command": "a", "type": {"toString": 1}}]}'],
  ["YAML tool", "description: a\nrun: [a]\ninput: {properties: {a: {type: {toString: 1}}}}"],
  ["manifest.config.json", "[".repeat(50_000)],
  ["a host's JSON servers", "[".repeat(50_000)],
  ["YAML tool", `a:\n  ${"- ".repeat(6000)}x\nb: 1\n`],
])("%s is not tripped by odd keys or deep nesting (%#)", async ([name, text]) => {
  await expect(named(name).read(text)).resolves.toBeUndefined();
});

// At these lengths, quadratic time is far past the bound.
test.for([
  ["Begin Patch", "*** Begin Patch\n*** Update File: f", " ", 200_000, "x"],
  ["unified diff", "--- a/f\n+++ b/f\n", "@@ -0,0 +1 @@\n+a\n", 40_000, ""],
  ["Makefile", "a: ", "$(", 100_000, ""],
  ["manifest.config.json", "", "\n", 200_000, "x"],
  ["manifest.config.json", '{"sources": [{"kind": "mcp", "name": "a", "command": "', "${", 100_000, '"}]}'],
  ["agent-tools.yaml", "a: &x\n  command: a\nb:\n", "  <<: *x\n", 5000, ""],
])("%s takes time in proportion to its length (%#)", async ([name, start, unit, count, end]) => {
  const before = process.cpuUsage();
  await named(name).read(start + unit.repeat(count) + end);
  expect(process.cpuUsage(before).user / 1e6).toBeLessThan(4);
});
