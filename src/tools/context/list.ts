import * as z from "zod";
import { presentNote } from "../../tasks/overview.js";
import { defineTool } from "../define.js";
import { scopeInput, visibleScopes } from "./notes.js";

export default defineTool({
  name: "context.list",
  description: "List saved notes, newest first.",
  effect: "read",
  traits: { checkout: "none", runsPrograms: false },
  input: z.strictObject({ scope: scopeInput, limit: z.int().min(1).max(1000).default(50) }),
  example: { scope: "repo" },
  keywords: "all memory decisions remembered",
  run: async ({ scope, limit }, context) => ({
    notes: (await context.store.notes.list(await visibleScopes(context, scope), limit)).map(presentNote),
  }),
});
