import fc from "fast-check";
import { expect, test } from "vitest";
import { renderEnvelope } from "../../base/envelope.js";
import { bound } from "./bound.js";

const long = fc
  .tuple(fc.constantFrom("x", "界", "😀", "\n", '"', "\u0001", "a line\n"), fc.nat(9000))
  .map(([unit, count]) => unit.repeat(count));
const many = fc.tuple(fc.jsonValue({ maxDepth: 2 }), fc.nat(900)).map(([item, count]) => Array(count).fill(item));
const wide = fc
  .nat(2000)
  .map((count) => Object.fromEntries(Array.from({ length: count }, (_, index) => [`key${index}`, index])));
const data = fc.oneof(
  long,
  many,
  fc.record({ text: long, items: many, note: long, nested: fc.record({ many, wide }) }, { requiredKeys: [] }),
);

test("any envelope is cut to its budget, splits no character, and spills what it loses", async () => {
  await fc.assert(
    fc.asyncProperty(
      data,
      long,
      fc.option(long),
      fc.integer({ min: 4000, max: 20_000 }),
      async (value, stderr, message, maxBytes) => {
        const result =
          message === null
            ? { status: "ok" }
            : { status: "error", error: { code: "INTERNAL", message, next: message } };
        const whole = { ...result, data: value, stderr, durationMs: 1, traceId: "0".repeat(32), apiVersion: "1" };
        const spilled = {};
        const cut = await bound(whole, maxBytes, async (part, content) => {
          spilled[part] = content.toString();
          return "art_000000000000";
        });
        expect(Buffer.byteLength(renderEnvelope(cut))).toBeLessThanOrEqual(maxBytes);
        expect(`${cut.stderr}${cut.data?.text}`).not.toMatch(/\uFFFD|\p{Cs}/u);
        expect(spilled.stderr ?? cut.stderr).toBe(stderr);
        if (spilled.output === undefined) expect(cut.data).toEqual(value);
        else expect([value.text, JSON.stringify(value, null, 1)]).toContain(spilled.output);
      },
    ),
  );
});
