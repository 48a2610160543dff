import * as z from "zod";
import { defineTool } from "../define.js";
import { inSession, sessionOf } from "./on-page.js";

export default defineTool({
  name: "browser.errors",
  description: "List the web page's console errors, uncaught exceptions, and failed or blocked network requests.",
  effect: "read",
  traits: { checkout: "none", runsPrograms: false },
  input: z.strictObject({ clear: z.boolean().optional().describe("Forget them afterwards.") }),
  example: {},
  notes: "The last 100, oldest first, across navigations. `total` also counts those that were dropped.",
  keywords: "404 500 devtools",
  timeout: 30,
  run({ clear }, context) {
    const session = sessionOf(context);
    return inSession(context, session, async () => {
      const { lines, total } = session.monitor.errors.all();
      if (clear) session.monitor.errors.clear();
      return { total, text: lines.join("\n") };
    });
  },
});
