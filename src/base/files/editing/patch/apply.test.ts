import { createTwoFilesPatch } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";
import { ToolError } from "../../../errors.js";
import { applyHunks } from "./apply.js";
import { parsePatch } from "./parse.js";

// Few distinct lines, many of which look like patch syntax, so that repeats and confusions are common.
const line = fc.constantFrom("a", "b", "", " ", "-- x", "++ x", "@@ -1 +1 @@", "\\ x", "- ", "*** End Patch", "é");
const text = fc
  .tuple(fc.array(line, { maxLength: 25 }), fc.boolean())
  .map(([lines, ends]) => lines.join("\n") + (ends ? "\n" : ""));
const apply = (before, patch, eol = "\n") => applyHunks({ text: before, eol }, parsePatch(patch)[0].hunks, "f");

test("any diff of two texts turns the first into the second", () => {
  fc.assert(
    fc.property(text, text, fc.integer({ min: 0, max: 3 }), (before, after, context) => {
      expect(apply(before, createTwoFilesPatch("a/f", "b/f", before, after, "", "", { context }))).toBe(after);
    }),
  );
});

test("an LF diff keeps a CRLF file's endings", () => {
  const crlf = (lf) => lf.replaceAll("\n", "\r\n");
  fc.assert(
    fc.property(text, text, (before, after) => {
      fc.pre(before.includes("\n"));
      expect(apply(crlf(before), createTwoFilesPatch("a/f", "b/f", before, after), "\r\n")).toBe(crlf(after));
    }),
  );
});

test("any jumble of patch lines applies or gives a coded error", () => {
  const syntax = fc.constantFrom(
    "--- a/f",
    "+++ b/f",
    "@@",
    "@@ -1,2 +1 @@",
    "@@ a",
    "-a",
    "+b",
    " a",
    "",
    "\\",
    "diff --git a/f b/f",
    "*** Begin Patch",
    "*** Update File: f",
    "*** End of File",
    "*** End Patch",
  );
  fc.assert(
    fc.property(fc.array(syntax, { maxLength: 12 }), text, (lines, before) => {
      let outcome: unknown;
      try {
        outcome = apply(before, lines.join("\n"));
      } catch (error) {
        outcome = error;
      }
      expect(outcome).toSatisfy((value) => typeof value === "string" || value instanceof ToolError);
    }),
  );
});
