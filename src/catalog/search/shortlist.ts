import { importanceOf, type Query } from "./query.js";
import type { SearchIndex } from "./search-index.js";

/** If no document has any word of the query, return results only if a related word is at least this close. */
const MIN_CLOSENESS_WITHOUT_MATCH = 0.3;

export interface Hit {
  document: number;
  score: number;
}

/** The `count` accepted documents with the highest scores. Ties go to the earlier document. */
export function best(scores: Float32Array, count: number, accept: (document: number) => boolean): Hit[] {
  const hits: Hit[] = [];
  let toBeat = 0;
  for (let document = 0; document < scores.length; document++) {
    const score = scores[document] ?? 0;
    if (score <= toBeat || !accept(document)) continue;
    hits.push({ document, score });
    if (hits.length < 2 * count) continue;
    hits.sort((a, b) => b.score - a.score).length = count;
    toBeat = hits.at(-1)?.score ?? 0;
  }
  return hits.sort((a, b) => b.score - a.score).slice(0, count);
}

/** The first stage of ranking: BM25F over the query's words, and over indexed words with a similar meaning. */
export function createShortlist({ size, lexicon, postings, relativesOf }: SearchIndex) {
  const scores = new Float32Array(size);

  const fits = ({ words }: Query) =>
    words.some(
      ({ term, rank }) => term !== undefined || (relativesOf(rank)[0]?.closeness ?? 0) >= MIN_CLOSENESS_WITHOUT_MATCH,
    );

  return (query: Query, count: number, accept: (document: number) => boolean): Hit[] => {
    if (!fits(query)) return [];
    scores.fill(0);
    for (const word of query.words) {
      const { term, rank } = word;
      const importance = importanceOf(word, lexicon);
      const idf = postings.idf(term);
      if (term !== undefined) postings.addTo(scores, term, importance * idf);
      for (const relative of relativesOf(rank)) {
        // Cap a related word's IDF at the query word's, so that a rare synonym never outweighs the word itself.
        const lesserIdf = Math.min(idf, postings.idf(relative.term));
        postings.addTo(scores, relative.term, importance * relative.closeness * lesserIdf);
      }
    }
    return best(scores, count, accept);
  };
}
