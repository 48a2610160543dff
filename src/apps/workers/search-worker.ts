// The process that compares a portal's queries with texts. It ends when its channel to the portal closes.
import pLimit from "p-limit";
import { messageOf } from "../../base/errors.js";
import { lazy } from "../../base/waiting.js";
import { type Comparison, createComparer } from "../../catalog/embeddings/comparer.js";
import { loadEncoder } from "../../catalog/embeddings/encoder.js";
import { startIndexer } from "../../catalog/embeddings/indexer.js";
import type { InstalledModel } from "../../catalog/embeddings/installed.js";
import { VectorCache } from "../../catalog/embeddings/vector-cache.js";
import type { Reply } from "../../catalog/embeddings/worker.js";

const model: InstalledModel = JSON.parse(process.argv[2] ?? "");
const encoder = lazy(() => loadEncoder(model));
const comparer = lazy(async () =>
  createComparer({
    encode: async (text) => (await encoder())(text),
    cache: new VectorCache(model),
    startIndexer: () => startIndexer(model),
  }),
);

async function answer(comparison: Comparison): Promise<Reply> {
  try {
    return { cosines: await (await comparer())(comparison) };
  } catch (error) {
    return { error: messageOf(error) };
  }
}

const inOrder = pLimit(1);
process.on("message", (comparison: Comparison) => inOrder(async () => process.send?.(await answer(comparison))));
