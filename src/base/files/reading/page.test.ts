import fc from "fast-check";
import { expect, test } from "vitest";
import { makeFolder } from "../../../../test/support/repository.js";
import { viewFile } from "./view.js";

test("pages of any size join up to the whole file, and split no character", async () => {
  const folder = makeFolder();
  const text = fc
    .array(fc.constantFrom("a", "界", "😀", "\n", "\r\n", "x".repeat(70)), { maxLength: 60, size: "max" })
    .map((parts) => parts.join(""));
  await fc.assert(
    fc.asyncProperty(
      text,
      fc.integer({ min: 40, max: 200 }),
      fc.integer({ min: 1, max: 9 }),
      async (content, maxBytes, limit) => {
        folder.write("f", content);
        let joined = "";
        for (let page = { nextOffset: 1 }; page.nextOffset; joined += page.text) {
          const request = { offset: page.nextOffset, column: page.nextColumn ?? 1, limit, maxBytes, numbered: false };
          page = (await viewFile(folder.path("f"), "f", request, new AbortController().signal)).data;
          expect(Buffer.byteLength(page.text)).toBeLessThanOrEqual(maxBytes);
        }
        expect(joined).toBe(content);
      },
    ),
  );
});
