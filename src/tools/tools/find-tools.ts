import type { Catalog } from "../../catalog/catalog.js";
import type { ToolEntry } from "../../catalog/entry.js";
import { searchModelOf } from "../search-model.js";
import type { CheckoutContext } from "../tool-context.js";

/** Searches the catalog with all that this machine adds: the model, if one is installed, and which tools can run here. */
export function findTools(
  context: CheckoutContext,
  catalog: Catalog,
  query: string,
  { limit, accept }: { limit: number; accept: (tool: ToolEntry) => boolean },
): Promise<ToolEntry[]> {
  return catalog.search(query, {
    limit,
    accept,
    compare: (passages) => searchModelOf(context).compare("tools", passages, query),
    isAvailable: async (tool) => !(await context.lacks(tool)),
  });
}
