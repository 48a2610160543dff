import * as z from "zod";
import { defineTool } from "../define.js";
import { summarize } from "./summary.js";

export default defineTool({
  name: "tools.describe",
  description: "Show a tool's full schema, example and notes.",
  effect: "read",
  traits: { checkout: "none", runsPrograms: false },
  input: z.strictObject({ name: z.string().min(1) }),
  example: { name: "fs.patch" },
  keywords: "help usage documentation parameters arguments how to call",
  async run({ name }, context) {
    const tool = await context.catalog.find(name);
    const { description, category, timeout, notes, inputSchema, outputSchema } = tool;
    return {
      ...(await summarize(tool, context)),
      fields: undefined,
      description,
      category,
      timeout,
      ...(notes && { notes }),
      inputSchema,
      ...(outputSchema && { outputSchema }),
    };
  },
});
