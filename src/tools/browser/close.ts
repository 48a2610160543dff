import * as z from "zod";
import { defineTool } from "../define.js";
import { browsersOf } from "./on-page.js";

export default defineTool({
  name: "browser.close",
  description: "Close the browser's pages, and forget their cookies and approved hosts.",
  effect: "write",
  traits: { checkout: "none", runsPrograms: false },
  input: z.strictObject({}),
  example: {},
  notes: "Other tasks keep theirs.",
  keywords: "quit chrome",
  run: async (_input, context) => ({ closed: await browsersOf(context).end(context.root) }),
});
