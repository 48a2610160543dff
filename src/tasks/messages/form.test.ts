import fc from "fast-check";
import { expect, test } from "vitest";
import { describeForm, readFormAnswer } from "./form.js";

const formOf = (properties, required = []) => ({ type: "object", properties, required });
const PERSON = formOf(
  { name: { type: "string" }, age: { type: "integer", minimum: 0 }, mail: { type: "string", format: "email" } },
  ["name"],
);
const STEP = formOf({ step: { type: "string", enum: ["go", "cancel"], enumNames: ["Go on", "Stop"], default: "go" } });

test.each([
  [PERSON, "name=007 age=36", { name: "007", age: 36 }],
  [PERSON, 'name="Ada L"\r\nage=1', { name: "Ada L", age: 1 }],
  [PERSON, '{"name": "a b=c"}', { name: "a b=c" }],
  [STEP, "stop", { step: "cancel" }],
  [STEP, "Accept", { step: "go" }],
  [formOf({ sure: { type: "boolean" } }), "No", { sure: false }],
  [formOf({ query: { type: "string" } }), "a=1 b=2", { query: "a=1 b=2" }],
])("answer %# fills in its form", (form, text, content) => {
  expect(readFormAnswer(form, text)).toEqual({ action: "accept", content });
});

test("the offered Cancel cancels, even if a choice has a like name", () => {
  expect(describeForm(STEP).options).toEqual(["Go on", "Stop", "Decline", "Cancel"]);
  expect(readFormAnswer(STEP, "Cancel")).toEqual({ action: "cancel" });
});

test.each(["Ada", "Accept", "name=A agee=3", "name=A age=-1", "name=A age=1.5", "name=A mail=none"])(
  "%s is refused",
  (text) => {
    expect(() => readFormAnswer(PERSON, text)).toThrow("does not fit the form");
  },
);

test("any text can be given as JSON", () => {
  fc.assert(
    fc.property(fc.string({ minLength: 1 }), (name) => {
      expect(readFormAnswer(PERSON, JSON.stringify({ name }))).toEqual({ action: "accept", content: { name } });
    }),
  );
});
