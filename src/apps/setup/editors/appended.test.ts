import fc from "fast-check";
import { expect, test } from "vitest";
import { appendParagraph, cutParagraph } from "./appended.js";

test("cutting an appended paragraph gives the text back, however it ends", () => {
  const texts = fc.string({ unit: fc.constantFrom("a", " ", "\n", "\r\n", "\r"), maxLength: 8 });
  fc.assert(
    fc.property(texts, (rest) => {
      const text = `a${rest}`;
      const added = appendParagraph(text, "P");
      expect(cutParagraph(added, added.indexOf("P"), added.indexOf("P") + 1)).toBe(text);
    }),
  );
});
