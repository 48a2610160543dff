import * as z from "zod";
import { ToolError } from "../../base/errors.js";
import { tryParseJson } from "../../base/formats/json.js";
import { defineTool } from "../define.js";
import { causeOf } from "./chromium/failures.js";
import { acceptField } from "./fields.js";
import { act } from "./on-page.js";

/** Playwright runs this function inside the page, so it cannot use imports or other names from this file. */
async function toJson(given: unknown): Promise<string | undefined> {
  return JSON.stringify(typeof given === "function" ? await given() : given, (_key, value: unknown) => {
    if (typeof value === "bigint" || value instanceof Error) return String(value);
    if (typeof value !== "object" || value === null) return value;
    if ("outerHTML" in value) return value.outerHTML;
    // The cast is safe because of the `Symbol.iterator` check.
    return Symbol.iterator in value && !Array.isArray(value) ? [...(value as Iterable<unknown>)] : value;
  });
}

export default defineTool({
  name: "browser.evaluate",
  description: "Evaluate a JavaScript expression in the web page, and get its value as JSON.",
  effect: "write",
  traits: { checkout: "none", runsPrograms: false, acceptsMasks: true },
  input: z.strictObject({
    expression: z.string().min(1).describe("A function is called, and a promise awaited."),
    accept: acceptField,
  }),
  example: { expression: "localStorage.getItem('theme')" },
  notes: "It has the page's rights and no more: other hosts are blocked. An element comes back as its HTML.",
  keywords: "dom localstorage devtools",
  timeout: 30,
  run: (input, context) =>
    act(context, input, async (page) => {
      try {
        const value = await page.evaluateHandle(input.expression);
        const json = await value.evaluate(toJson).finally(() => value.dispose().catch(() => {}));
        return { result: tryParseJson(json ?? "null") };
      } catch (error) {
        throw new ToolError("COMMAND_FAILED", `The expression failed: ${causeOf(error)}`, {
          next: "Correct it. For await or return, write a function: async () => { … }.",
        });
      }
    }),
});
