import * as z from "zod";
import { defineTool } from "../define.js";
import { ELEMENT_TIMEOUT_MS, elementAt } from "./chromium/element.js";
import { acceptField, ONE_TARGET, targetFields } from "./fields.js";
import { act } from "./on-page.js";

export default defineTool({
  name: "browser.select",
  description: "Choose options in a dropdown on the web page.",
  effect: "write",
  traits: { checkout: "none", runsPrograms: false },
  input: z
    .strictObject({
      ...targetFields,
      values: z.array(z.string()).describe("Each option's label or value."),
      accept: acceptField,
    })
    .refine(...ONE_TARGET),
  example: { ref: "e7", values: ["Norway"] },
  notes: "For a <select>. A menu that is made of other elements takes browser.click.",
  keywords: "combobox pick",
  timeout: 30,
  run: (input, context) =>
    act(context, input, async (page) => {
      const element = await elementAt(page, input);
      return {
        selected: await element.selectOption(input.values, { timeout: ELEMENT_TIMEOUT_MS, signal: context.signal }),
      };
    }),
});
