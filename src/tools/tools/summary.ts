import { ToolError } from "../../base/errors.js";
import { didYouMean } from "../../base/nearest.js";
import { clip } from "../../base/text.js";
import type { Catalog } from "../../catalog/catalog.js";
import type { ToolEntry } from "../../catalog/entry.js";
import { flatten, propertiesOf } from "../../catalog/schema/json-schema.js";
import { signatureOf } from "../../catalog/schema/signature.js";
import type { CheckoutContext } from "../tool-context.js";

/** Summarises a tool with just enough for a model to choose it and call it. */
export async function summarize(tool: ToolEntry, { lacks }: Pick<CheckoutContext, "lacks">) {
  const { name, description, effect, example, inputSchema } = tool;
  const lack = await lacks(tool);
  // The signature has only names and types, so add the fields' descriptions.
  const fields = Object.entries(propertiesOf(inputSchema)).flatMap(([field, schema]) => {
    const about = flatten(schema, inputSchema).description;
    return typeof about === "string" ? [[field, clip(about, 160)] as const] : [];
  });
  return {
    name,
    description: clip(description, 600),
    signature: signatureOf(tool),
    effect,
    available: !lack,
    ...(tool.unrecorded && {
      changed: `Its server's definition is ${tool.unrecorded === "new" ? "not in" : "no longer that of"} the manifest, so each call asks.`,
    }),
    ...(lack && { unavailable: `${lack.message}. ${lack.next}` }),
    ...(fields.length > 0 && { fields: Object.fromEntries(fields.slice(0, 12)) }),
    ...(example && { example }),
  };
}

export function categoriesOf({ tools }: Catalog): string[] {
  return [...new Set(tools.map(({ category }) => category))].sort();
}

/** Returns a filter for the tools of the category `wanted`, ignoring case. Without a category, all tools pass. */
export function inCategory(catalog: Catalog, wanted: string | undefined): (tool: ToolEntry) => boolean {
  if (!wanted) return () => true;
  const categories = categoriesOf(catalog);
  const category =
    categories.find((name) => name === wanted) ??
    categories.find((name) => name.toLowerCase() === wanted.toLowerCase());
  if (category) return (tool) => tool.category === category;
  throw new ToolError("NOT_FOUND", `There is no category "${clip(wanted, 100)}".${didYouMean(wanted, categories)}`, {
    next: `Leave it out, or use one of: ${clip(categories.join(", "), 800)}.`,
  });
}
