import * as z from "zod";
import { poll } from "../../base/waiting.js";
import { defineTool } from "../define.js";
import { pageLost } from "./chromium/failures.js";
import { onPage } from "./on-page.js";

export default defineTool({
  name: "browser.wait",
  description: "Wait until the web page shows some text or an element, or reaches a URL.",
  effect: "read",
  traits: { checkout: "none", runsPrograms: false, acceptsMasks: true },
  input: z
    .strictObject({
      text: z.string().min(1).optional(),
      selector: z.string().min(1).optional().describe("CSS."),
      url: z.string().min(1).optional().describe("A part of the address."),
      gone: z.boolean().optional().describe("true waits until that is no longer so."),
    })
    .refine(
      ({ text, selector, url }) => [text, selector, url].filter(Boolean).length === 1,
      "give one of text, selector and url",
    ),
  example: { text: "Saved" },
  notes: "It waits for as long as the call's timeout.",
  keywords: "appear disappear spinner visible",
  timeout: 30,
  run: ({ text, selector = "", url, gone = false }, context) =>
    onPage(context, async (_page, session) => {
      async function conditionHolds(): Promise<boolean> {
        // Get the page on every check, because a popup may have opened or closed.
        const { page } = session;
        if (!page) throw pageLost();
        if (url) return page.url().includes(url);
        return (text ? page.getByText(text) : page.locator(selector)).filter({ visible: true }).first().isVisible();
      }
      await poll(async () => (await conditionHolds()) !== gone || undefined, context.signal);
      return {};
    }),
});
