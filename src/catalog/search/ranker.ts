import type { SearchDocument } from "./fields.js";
import { fuse } from "./fusion.js";
import { cosinesByDocument, passagesOfDocument } from "./passages.js";
import { readQuery } from "./query.js";
import { createReranker } from "./rerank.js";
import { buildIndex } from "./search-index.js";
import { createShortlist, type Hit } from "./shortlist.js";

/** How many hits are reranked. It does not depend on the limit, so asking for more never reorders the first results. */
const RERANKED_COUNT = 30;
/** How many matches by words are combined with a model's cosines. */
const FUSED_COUNT = 100;

interface RankOptions {
  limit: number;
  accept?: (index: number) => boolean;
  /** A model's cosine between the query and each of `passages()`. Without them, the ranking is by words alone. */
  cosines?: Float32Array | undefined;
}

export interface Ranker {
  /** Returns documents and their scores, best match first. Ties go to the earlier document. Empty if nothing matches. */
  rank(query: string, options: RankOptions): Hit[];
  /** Like `rank`, but returns only the documents' indexes. */
  search(query: string, options: RankOptions): number[];
  /** The documents as texts for a model. It is always the same array. */
  passages(): string[];
}

export function createRanker(documents: SearchDocument[]): Ranker {
  const index = buildIndex(documents);
  const shortlist = createShortlist(index);
  const rerank = createReranker(index);
  let passages: string[] | undefined;

  function rank(text: string, { limit, accept = () => true, cosines }: RankOptions): Hit[] {
    const query = readQuery(text, index);
    const hits = shortlist(query, Math.max(limit, cosines ? FUSED_COUNT : RERANKED_COUNT), accept);
    const byWords = [...rerank(query, hits.slice(0, RERANKED_COUNT)), ...hits.slice(RERANKED_COUNT)];
    return cosines ? fuse(query, byWords, cosinesByDocument(cosines), { limit, accept }) : byWords.slice(0, limit);
  }

  return {
    rank,
    search: (text, options) => rank(text, options).map(({ document }) => document),
    passages() {
      passages ??= documents.flatMap(passagesOfDocument);
      return passages;
    },
  };
}
