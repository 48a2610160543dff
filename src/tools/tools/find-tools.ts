import type { Catalog } from "../../catalog/catalog.js";
import type { ToolEntry } from "../../catalog/entry.js";
import { searchModelOf } from "../search-model.js";
import type { CheckoutContext } from "../tool-context.js";

/** Like `context.lacks`, but checks each tool only once. A check can run a program, and ranking and results both need it. */
export function lacksOnce(context: CheckoutContext): CheckoutContext["lacks"] {
  const checked = new Map<ToolEntry, ReturnType<CheckoutContext["lacks"]>>();
  return (tool) => {
    const lack = checked.get(tool) ?? context.lacks(tool);
    checked.set(tool, lack);
    return lack;
  };
}

interface FindOptions {
  limit: number;
  accept(tool: ToolEntry): boolean;
  lacks?: CheckoutContext["lacks"];
}

/** Searches the catalog with all that this machine adds: the model, if one is installed, and which tools can run here. */
export function findTools(
  context: CheckoutContext,
  catalog: Catalog,
  query: string,
  { limit, accept, lacks = lacksOnce(context) }: FindOptions,
): Promise<ToolEntry[]> {
  return catalog.search(query, {
    limit,
    accept,
    compare: (passages) => searchModelOf(context).compare("tools", passages, query),
    isAvailable: async (tool) => !(await lacks(tool)),
  });
}
