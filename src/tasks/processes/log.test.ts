import fc from "fast-check";
import { expect, test } from "vitest";
import { makeFolder } from "../../../test/support/repository.js";
import { createLineMasker } from "../../policy/secrets/secrets.js";
import { lineBuffer, openLog, readLog } from "./log.js";

test("a log keeps its end within bounds, and a reader that keeps up misses nothing", () => {
  const line = fc.array(fc.constantFrom("a", "界", "😀"), { maxLength: 5 }).map((parts) => `${parts.join("")}\n`);
  fc.assert(
    fc.property(fc.array(line, { maxLength: 40, size: "max" }), (lines) => {
      const { root } = makeFolder();
      const write = openLog(root, 30);
      let followed = "";
      let cursor = 0;
      for (const text of lines) {
        write(text);
        const excerpt = readLog(root, cursor);
        followed = followed + excerpt.text;
        cursor = excerpt.end;
      }
      const { text, start, end } = readLog(root);
      expect(followed).toBe(lines.join(""));
      expect(Buffer.from(followed).toString("utf8", start, end)).toBe(text);
      expect(end - start).toBeLessThanOrEqual(2 * (30 + 21));
    }),
    { numRuns: 60 },
  );
});

test("output in any chunks arrives as whole lines, without colours or overwritten frames", () => {
  const bytes = Buffer.from("\x1b[32mready 界\x1b[0m\r\n10%\r99%\rdone\n");
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 20 }), (size) => {
      const written = [];
      const lines = lineBuffer((text) => written.push(text));
      for (let at = 0; at < bytes.length; at += size) lines.add(bytes.subarray(at, at + size));
      expect(written.filter((text) => !text.endsWith("\n"))).toEqual([]);
      expect(written.join("")).toBe("ready 界\ndone\n");
    }),
  );
});

test("a private key is masked although it comes line by line", () => {
  const [begin, end] = ["BEGIN", "END"].map((word) => `-----${word} PRIVATE KEY-----\n`);
  const body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n";
  const masked = [begin, body, body, end, body].map(createLineMasker([]));
  expect(masked).toEqual([begin, ...Array(2).fill(expect.stringMatching(/^\[masked.*\]\n$/)), end, body]);
});
