import type { SearchDocument } from "./fields.js";
import { readQuery } from "./query.js";
import { createReranker } from "./rerank.js";
import { buildIndex } from "./search-index.js";
import { createShortlist } from "./shortlist.js";

/** How many hits are reranked. It does not depend on the limit, so asking for more never reorders the first results. */
const RERANKED_COUNT = 30;

export interface Ranker {
  /** Returns document indexes, best match first. Ties go to the earlier document. Empty if nothing matches. */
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
