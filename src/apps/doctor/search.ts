import { messageOf } from "../../base/errors.js";
import { clip, plural } from "../../base/text.js";
import { faultOfCache, faultOfModel } from "../../catalog/embeddings/health.js";
import { indexInBackground } from "../../catalog/embeddings/indexer.js";
import { installedModel } from "../../catalog/embeddings/installed.js";
import { withVectorCache } from "../../catalog/embeddings/vector-cache.js";
import type { ToolEntry } from "../../catalog/entry.js";
import { passagesOf } from "../../catalog/tool-search.js";
import { type Finding, ok, warning } from "./finding.js";

/** About twice the built-in tools. From here on, most tools have descriptions that were not written for search. */
const LARGE_CATALOG = 200;

function withoutModel(count: number): Finding[] {
  if (count < LARGE_CATALOG) return [];
  const message = `With ${count} tools, search would gain from a model that finds them by meaning.`;
  return [warning("search", message, "Run toolcrib model install, which downloads 24 MB.")];
}

const broken = (fault: string) =>
  warning(
    "search",
    `The model cannot be used, so search goes by words alone: ${clip(fault, 300)}.`,
    "Run toolcrib model install again, or toolcrib model remove.",
  );

export async function checkSearch(tools: ToolEntry[]): Promise<Finding[]> {
  try {
    const model = installedModel();
    if (!model) return withoutModel(tools.length);
    const fault = faultOfCache(model) ?? (await faultOfModel(model));
    if (fault) return [broken(fault)];
    const missing = withVectorCache(model, (cache) =>
      tools.filter((tool) => !passagesOf([tool]).every((text) => cache.get(text))),
    );
    if (missing.length === 0)
      return [ok("search", `It goes by meaning too, with ${model.name}. Every tool is indexed.`)];
    await indexInBackground(model, passagesOf(missing));
    const left = `${plural(missing.length, "tool")} of ${tools.length}`;
    return [ok("search", `It goes by meaning too, with ${model.name}. Indexing ${left} in the background.`)];
  } catch (error) {
    return [broken(messageOf(error))];
  }
}
