import { type Corpus, readCorpus } from "./corpus.js";
import type { SearchDocument } from "./fields.js";
import { type Lexicon, loadLexicon } from "./lexicon.js";
import { createPostings, type Postings } from "./postings.js";
import { createRelatives, type Relative } from "./relatives.js";
import { createSpeller } from "./spelling.js";

/** Everything that is computed from the documents before the first query. */
export interface SearchIndex extends Pick<Corpus, "size" | "prose" | "termOfStem"> {
  lexicon: Lexicon;
  postings: Postings;
  /** Each term's rank in the lexicon. */
  ranks: Int32Array;
  relativesOf(rank: number): Relative[];
  correct(word: string): string[];
}

export function buildIndex(documents: SearchDocument[]): SearchIndex {
  const lexicon = loadLexicon();
  const corpus = readCorpus(documents, lexicon);
  const ranks = Int32Array.from(corpus.termOfStem.keys(), lexicon.rankOf);
  return {
    size: corpus.size,
    lexicon,
    postings: createPostings(corpus),
    prose: corpus.prose,
    termOfStem: corpus.termOfStem,
    ranks,
    relativesOf: createRelatives(ranks, lexicon),
    correct: createSpeller(corpus.termOfWord.keys()),
  };
}
