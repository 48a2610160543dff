import * as z from "zod";
import { defineTool } from "../define.js";
import { ELEMENT_TIMEOUT_MS, elementAt } from "./chromium/element.js";
import { acceptField, ONE_TARGET, targetFields } from "./fields.js";
import { act } from "./on-page.js";

export default defineTool({
  name: "browser.click",
  description: "Click a button, link or checkbox on the web page.",
  effect: "write",
  traits: { checkout: "none", runsPrograms: false },
  input: z.strictObject({ ...targetFields, double: z.boolean().optional(), accept: acceptField }).refine(...ONE_TARGET),
  example: { ref: "e5" },
  keywords: "tap tick mouse",
  timeout: 30,
  run: (input, context) =>
    act(context, input, async (page) => {
      const element = await elementAt(page, input);
      // Do not wait for a navigation: with a slow server, a click that worked would be reported as a timeout.
      const options = { noWaitAfter: true, timeout: ELEMENT_TIMEOUT_MS, signal: context.signal };
      await element.click({ ...options, clickCount: input.double ? 2 : 1 });
      return {};
    }),
});
