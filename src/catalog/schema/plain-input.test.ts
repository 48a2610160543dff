import fc from "fast-check";
import { expect, test } from "vitest";
import { plainInputOf } from "./plain-input.js";
import { validateFully } from "./validate.js";

const names = fc.constantFrom("a", "b", "constructor", "__proto__");
const scalars = fc.constantFrom("", "x", "1", "true", "null", "😀", "😀😀", "abc", 0, 1, 2, 1.5, -1, true, false, null);
const small = fc.integer({ min: 0, max: 3 });
const rarely = (arbitrary) => fc.oneof({ weight: 5, arbitrary: fc.constant(undefined) }, arbitrary);
const defined = (object) => Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined));

const field = fc
  .record({
    type: fc.constantFrom("string", "number", "integer", "boolean", "object", ["string"], ["string", "null"]),
    enum: rarely(fc.uniqueArray(scalars, { minLength: 1 })),
    minLength: rarely(small),
    maxLength: rarely(small),
    minimum: rarely(small),
    maximum: rarely(small),
    default: rarely(scalars),
    pattern: rarely(fc.constant("^a")),
  })
  .map(defined);

const schemas = fc
  .record({
    type: fc.constant("object"),
    properties: fc.dictionary(names, field),
    required: rarely(fc.uniqueArray(names)),
    additionalProperties: rarely(fc.boolean()),
    minProperties: rarely(small),
  })
  .map(defined);

test("whatever passes as plain input passes the whole validator unchanged", () => {
  let passed = 0;
  fc.assert(
    fc.property(
      schemas,
      fc.array(fc.dictionary(names, scalars, { minKeys: 1 }), { minLength: 60 }),
      (schema, inputs) => {
        for (const input of inputs) {
          const value = plainInputOf(schema)(input);
          if (!value) continue;
          passed++;
          expect(validateFully(input, schema)).toEqual({ value, faults: [] });
        }
      },
    ),
  );
  expect(passed).toBeGreaterThan(50);
});
