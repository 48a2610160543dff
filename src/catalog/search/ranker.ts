import type { SearchDocument } from "./fields.js";
import { readQuery } from "./query.js";
import { createReranker } from "./rerank.js";
import { buildIndex } from "./search-index.js";
import { createShortlist } from "./shortlist.js";

/** The same for any limit, so that asking for more results never reorders the first ones. */
const RERANKED_COUNT = 30;

export interface Ranker {
  /** Indexes into the documents, the best match first and the earlier among equals. Empty where nothing fits. */
  search(query: string, options: { limit: number; accept?: (index: number) => boolean }): number[];
}

export function createRanker(documents: SearchDocument[]): Ranker {
  const index = buildIndex(documents);
  const shortlist = createShortlist(index);
  const rerank = createReranker(index);
  return {
    search(text, { limit, accept = () => true }) {
      const query = readQuery(text, index);
      const hits = shortlist(query, Math.max(limit, RERANKED_COUNT), accept);
      const ranked = [...rerank(query, hits.slice(0, RERANKED_COUNT)), ...hits.slice(RERANKED_COUNT)];
      return ranked.slice(0, limit).map(({ document }) => document);
    },
  };
}
