import * as z from "zod";
import { plural } from "../../base/text.js";
import { defineTool } from "../define.js";
import { ELEMENT_TIMEOUT_MS, elementAt, isPassword } from "./chromium/element.js";
import { ONE_TARGET, targetFields } from "./fields.js";
import { act } from "./on-page.js";

export default defineTool({
  name: "browser.fill",
  description: "Type into a form field on the web page, in place of what it holds.",
  effect: "write",
  traits: { checkout: "none", runsPrograms: false },
  // The input must be named `text`, because a trace stores only the size of a field with that name. The value may be a
  // password, and the trace starts before that is known.
  input: z.strictObject({ ...targetFields, text: z.string().describe("Empty clears it.") }).refine(...ONE_TARGET),
  example: { ref: "e3", text: "ada@example.com" },
  notes: "What goes into a password field is masked in every later answer of the browser.",
  keywords: "textbox textarea",
  timeout: 30,
  preview: ({ ref, selector, text }) => `Fill ${ref ?? selector} with ${plural(text.length, "character")}.`,
  run: (input, context) =>
    act(context, {}, async (page, { passwords }) => {
      const element = await elementAt(page, input);
      if (await isPassword(element)) passwords.add(input.text);
      await element.fill(input.text, { timeout: ELEMENT_TIMEOUT_MS, signal: context.signal });
      return {};
    }),
});
