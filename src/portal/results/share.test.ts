import fc from "fast-check";
import { expect, test } from "vitest";
import { jsonBytes } from "./fit.js";
import { share } from "./share.js";

const BUDGET = 20_000;
const envelope = (fields) => ({
  status: "ok",
  stderr: "",
  durationMs: 1,
  traceId: "0".repeat(32),
  apiVersion: "1",
  ...fields,
});

async function shared(envelopes) {
  const stored = new Map();
  const results = await share(envelopes, BUDGET, async (_part, content) => {
    const id = `art_${String(stored.size).padStart(12, "0")}`;
    stored.set(id, content.toString());
    return id;
  });
  return { results, stored };
}

test("a text that is cut is stored as it is, however many results there are and however long each took", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(fc.nat(100_000), { minLength: 2, maxLength: 50, size: "max" }), async (durations) => {
      const texts = durations.map((_, index) => `"line" of ${index}\n`.repeat(1500));
      const { results, stored } = await shared(
        durations.map((durationMs, index) =>
          envelope({
            durationMs,
            taskSession: "a-task-with-a-long-name-0f3a",
            data: { totalLines: 1500, text: texts[index] },
          }),
        ),
      );
      expect(jsonBytes(results)).toBeLessThanOrEqual(BUDGET);
      expect(results.map(({ truncated }, index) => stored.get(truncated.artifactId) === texts[index])).not.toContain(
        false,
      );
      expect([stored.size, results.every(({ data }) => data.totalLines === 1500)]).toEqual([durations.length, true]);
    }),
    { numRuns: 30 },
  );
});

test.each([
  ["data beside the text", { data: { text: "a\n".repeat(500), items: Array(500).fill(1) } }],
  ["stderr", { data: { text: "a\n".repeat(500) }, stderr: "b\n".repeat(500) }],
  ["error", { status: "error", data: null, error: { code: "INTERNAL", message: "c".repeat(900), next: "d" } }],
])("where a share has no room for the %s, the whole envelope is stored", async (_, fields) => {
  const { results, stored } = await shared(Array(50).fill(envelope(fields)));
  expect(jsonBytes(results)).toBeLessThanOrEqual(BUDGET);
  expect(JSON.parse(stored.get(results[0].truncated.artifactId))).toEqual(envelope(fields));
});
