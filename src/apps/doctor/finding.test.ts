import { expect, test } from "vitest";
import { forPeople } from "./finding.js";

test.each([
  ["Ask the user to install one, or to set it.", "Install one, or set it."],
  ["It needs a display. Ask the user to check that.", "It needs a display. Check that."],
  ["If it lasts, ask the user to restart it, and to wait.", "If it lasts, restart it, and wait."],
  ["Try later, or tell the user.", "Try later."],
  ["Repeat this then; if it stays down, tell the user.", "Repeat this then."],
  ["It is started again in 5 s. Tell the user.", "It is started again in 5 s."],
  ["Move it to main, or to a stream.", "Move it to main, or to a stream."],
])("a person is not told to ask or tell the user: %s", (next, said) => {
  expect(forPeople(next)).toBe(said);
});
