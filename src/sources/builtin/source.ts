import type { JsonObject } from "../../base/formats/json.js";
import type { ToolEntry } from "../../catalog/entry.js";
import { invalidInput } from "../../catalog/schema/validate.js";
import { type Tool, zodFaults } from "../../tools/define.js";
import { FAMILIES } from "../../tools/families.js";
import type { Invocation } from "../binding.js";

const families: Record<string, () => Promise<{ default: Tool[] }>> = FAMILIES;

export async function bindBuiltin(entry: ToolEntry, given: JsonObject): Promise<Invocation> {
  const family = await families[entry.name.split(".")[0] ?? ""]?.();
  const tool = family?.default.find(({ name }) => name === entry.name);
  if (!tool) throw new Error(`The manifest has ${entry.name}, but this build does not.`);
  // The JSON Schema has been checked. This fills in defaults, and checks what a JSON Schema cannot say.
  const { data: input, error } = tool.input.safeParse(given);
  if (error) throw invalidInput(entry, zodFaults(error));
  return {
    footprint: async (context) => (await tool.footprint?.(input, context)) ?? {},
    preview: async (context) => tool.preview?.(input, context),
    run: async (context) => tool.run(input, context),
  };
}
