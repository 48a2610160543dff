import fc from "fast-check";
import { expect, test } from "vitest";
import { Capture } from "./capture.js";

test("a stream in any chunks keeps its start and end, and counts the rest", () => {
  const text = fc
    .array(fc.constantFrom("a", "b", "é", "界", "😀"), { maxLength: 80, size: "max" })
    .map((parts) => parts.join(""));
  fc.assert(
    fc.property(text, fc.integer({ min: 1, max: 50 }), fc.integer({ min: 32, max: 60 }), (whole, chunkSize, half) => {
      const bytes = Buffer.from(whole);
      const capture = new Capture(2 * half);
      for (let at = 0; at < bytes.length; at += chunkSize) capture.add(bytes.subarray(at, at + chunkSize));
      const { text: kept, droppedBytes } = capture.result();
      const [start, end = ""] = kept.split(/\n\[\d+ bytes were not kept\]\n/);
      expect([whole.startsWith(start), whole.endsWith(end)]).toEqual([true, true]);
      expect(Buffer.byteLength(kept) + droppedBytes).toBe(bytes.length);
      expect(kept === whole).toBe(bytes.length <= 2 * half);
    }),
  );
});
