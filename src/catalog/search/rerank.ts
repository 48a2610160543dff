import { termsIn } from "./corpus.js";
import { createMeaning } from "./meaning.js";
import { saturate } from "./postings.js";
import { importanceOf, type Query } from "./query.js";
import type { SearchIndex } from "./search-index.js";
import type { Hit } from "./shortlist.js";

const PHRASE_WEIGHT = 0.25;
const TITLE_WEIGHT = 0.3;
const MEANING_WEIGHT = 2;

/** The second stage of ranking. It adds signals that cost too much to index or to compute for every document. */
export function createReranker(index: SearchIndex): (query: Query, hits: Hit[]) => Hit[] {
  const { prose, postings, lexicon, ranks } = index;
  const meaningOf = createMeaning(index);
  const isInQuery = new Uint8Array(ranks.length);
  const keyOf = (first: number, second: number) => first * ranks.length + second;

  /** Scores the pairs of adjacent query words that are also adjacent in the document. */
  function phrases(document: number, pairs: Set<number>): number {
    const frequencies = new Map<number, number>();
    for (const { weight, words } of prose) {
      const end = words.starts[document + 1] ?? 0;
      for (let at = (words.starts[document] ?? 0) + 1; at < end; at++) {
        const first = words.terms[at - 1] ?? 0;
        const second = words.terms[at] ?? 0;
        if (!isInQuery[first] || !isInQuery[second]) continue;
        const key = keyOf(first, second);
        frequencies.set(key, (frequencies.get(key) ?? 0) + weight);
      }
    }
    let score = 0;
    for (const [key, frequency] of frequencies) if (pairs.has(key)) score += saturate(frequency);
    return score;
  }

  /** The share of the title's words that the query has. */
  function titleShare(document: number): number {
    const terms = prose[0] ? termsIn(prose[0].words, document) : [];
    let asked = 0;
    for (const term of terms) asked += isInQuery[term] ?? 0;
    return asked / (terms.length || 1);
  }

  return (query, hits) => {
    isInQuery.fill(0);
    let queryWeight = 0;
    for (const word of query.words) {
      if (word.term !== undefined) isInQuery[word.term] = 1;
      queryWeight += importanceOf(word, lexicon) * postings.idf(word.term);
    }
    // BM25 scores grow with the length of the query but a cosine does not, so scale the cosine's weight to match.
    const meaningWeight = MEANING_WEIGHT * Math.sqrt(queryWeight);
    const meaning = meaningOf(query);
    const pairs = new Set(query.pairs.map(([first, second]) => keyOf(first, second)));
    const bonus = (document: number) =>
      PHRASE_WEIGHT * phrases(document, pairs) +
      TITLE_WEIGHT * titleShare(document) +
      meaningWeight * meaning(document);
    return hits
      .map(({ document, score }) => ({ document, score: score + bonus(document) }))
      .sort((a, b) => b.score - a.score || a.document - b.document);
  };
}
