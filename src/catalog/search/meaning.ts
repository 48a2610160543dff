import { termsIn } from "./corpus.js";
import { DIMENSIONS, UNKNOWN } from "./lexicon.js";
import { saturate } from "./postings.js";
import type { Query } from "./query.js";
import type { SearchIndex } from "./search-index.js";

/** Document vectors are scaled to this length. One dimension is rarely over a quarter of it, so each fits in a byte. */
const STORED_LENGTH = 400;

function lengthOf(vector: Float32Array): number {
  let squares = 0;
  for (let at = 0; at < DIMENSIONS; at++) squares += (vector[at] ?? 0) ** 2;
  return Math.sqrt(squares) || 1;
}

/** Scores a document's similarity to a query: the cosine between the weighted sums of their word vectors. */
export function createMeaning({ size, lexicon, postings, prose, ranks }: SearchIndex) {
  // A document's vector is computed when the document is first shortlisted. Most documents never are.
  const vectors = new Int8Array(size * DIMENSIONS);
  const isReady = new Uint8Array(size);
  const sum = new Float32Array(DIMENSIONS);

  function addWord(vector: Float32Array, term: number | undefined, rank: number, weight: number): void {
    if (rank !== UNKNOWN) lexicon.addTo(vector, rank, weight * Math.sqrt(postings.idf(term)) * lexicon.rarity(rank));
  }

  function prepare(document: number): void {
    const frequencies = new Map<number, number>();
    for (const { weight, words, alternates } of prose) {
      for (const lists of [words, alternates]) {
        for (const term of termsIn(lists, document)) frequencies.set(term, (frequencies.get(term) ?? 0) + weight);
      }
    }
    sum.fill(0);
    for (const [term, frequency] of frequencies) addWord(sum, term, ranks[term] ?? UNKNOWN, saturate(frequency));
    const scale = STORED_LENGTH / lengthOf(sum);
    for (let at = 0; at < DIMENSIONS; at++) {
      vectors[document * DIMENSIONS + at] = Math.max(-127, Math.min(127, Math.round((sum[at] ?? 0) * scale)));
    }
    isReady[document] = 1;
  }

  return (query: Query): ((document: number) => number) => {
    const wanted = new Float32Array(DIMENSIONS);
    for (const { term, rank, weight } of query.words) addWord(wanted, term, rank, weight);
    const lengths = lengthOf(wanted) * STORED_LENGTH;
    return (document) => {
      if (!isReady[document]) prepare(document);
      let dot = 0;
      for (let at = 0; at < DIMENSIONS; at++) dot += (wanted[at] ?? 0) * (vectors[document * DIMENSIONS + at] ?? 0);
      return dot / lengths;
    };
  };
}
