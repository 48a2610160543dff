import * as z from "zod";
import { defineTool } from "../define.js";
import { elementAt } from "./chromium/element.js";
import { AT_MOST_ONE_TARGET, acceptField, hasTarget, targetFields } from "./fields.js";
import { act } from "./on-page.js";

export default defineTool({
  name: "browser.press",
  description: "Press a keyboard key on the web page, in an element or wherever the focus is.",
  effect: "write",
  traits: { checkout: "none", runsPrograms: false },
  input: z
    .strictObject({
      key: z.string().min(1).max(100).describe('"Enter", "Escape", "ArrowDown", "Control+a".'),
      ...targetFields,
      accept: acceptField,
    })
    .refine(...AT_MOST_ONE_TARGET),
  example: { key: "Enter" },
  notes: "Keys are traced, so enter passwords with browser.fill.",
  keywords: "keystroke shortcut hit enter escape tab",
  timeout: 30,
  run: (input, context) =>
    act(context, input, async (page) => {
      if (hasTarget(input)) await (await elementAt(page, input)).focus({ signal: context.signal });
      await page.keyboard.press(input.key);
      return {};
    }),
});
