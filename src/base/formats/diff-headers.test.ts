import fc from "fast-check";
import { expect, test } from "vitest";
import { splitDiff } from "./diff-headers.js";

/** Writes a name as git does by default: in quotes, with octal escapes, if it has any unusual byte. */
function quoted(name) {
  const escaped = Buffer.from(name)
    .toString("latin1")
    .replace(/["\\]/g, "\\$&")
    .replace(/[^ -~]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`);
  return escaped === name ? name : `"${escaped}"`;
}

test("a diff's paths are read back, whatever they hold", () => {
  const name = fc.string({ unit: fc.constantFrom("a", " b/", '"', "\\", "é", "😀", "\n", " "), minLength: 1 });
  fc.assert(
    fc.property(name, name, (from, to) => {
      const header = (before, after) => `diff --git ${quoted(`a/${before}`)} ${quoted(`b/${after}`)}\n`;
      const edit = `${header(to, to)}@@ -1 +1 @@\n-rename from x\n+\rdiff --git a/y b/y\n`;
      const move = `${header(from, to)}rename from ${quoted(from)}\nrename to ${quoted(to)}\n`;
      expect(splitDiff(edit + move)).toEqual([
        { paths: [to, to], text: edit },
        { paths: [from, to], text: move },
      ]);
    }),
  );
});
