import * as z from "zod";
import { summaryLine } from "../../catalog/schema/signature.js";
import { defineTool } from "../define.js";
import { inCategory } from "./summary.js";

export default defineTool({
  name: "tools.list",
  description: "List all tools, those of one category, or the core ones, a line each.",
  effect: "read",
  traits: { checkout: "none", runsPrograms: false },
  input: z.strictObject({
    category: z.string().optional(),
    core: z.boolean().optional().describe("Only those that steering shows."),
  }),
  example: { category: "git" },
  keywords: "browse catalog everything overview",
  async run({ category, core }, context) {
    const catalog = await context.catalog.current();
    const tools = (core ? catalog.core : catalog.tools).filter(inCategory(catalog, category));
    return { text: tools.map(summaryLine).join("\n"), total: tools.length };
  },
});
