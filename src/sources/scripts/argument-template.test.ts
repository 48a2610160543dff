import fc from "fast-check";
import { expect, test } from "vitest";
import { expandTemplate } from "./argument-template.js";

test("any text arrives as it is, in its own argument", () => {
  const text = fc.oneof(fc.string(), fc.constantFrom("{a}", "{b?}", "$&", ""));
  fc.assert(
    fc.property(text, fc.option(text, { nil: undefined }), (a, b) => {
      const argv = expandTemplate(["p", "{a}", ["-b", "<{b}|{a}>"], '${a} {{a}} {"k":{a}}'], { a, b }, ["a", "b"]);
      expect(argv).toEqual(["p", a, ...(b === undefined ? [] : ["-b", `<${b}|${a}>`]), `\${a} {{a}} {"k":${a}}`]);
    }),
  );
});
