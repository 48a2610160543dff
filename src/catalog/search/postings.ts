import type { Corpus, TermLists } from "./corpus.js";

const K1 = 2;
const ALTERNATE_WEIGHT = 0.3;

export interface Postings {
  /** BM25's inverse document frequency, scaled so that it is 1 for a term that is in one document or in none. */
  idf(term: number | undefined): number;
  /** Adds `weight` times the term's BM25F frequency to the score of each document that has it. */
  addTo(scores: Float32Array, term: number, weight: number): void;
}

/** BM25's saturation: each repeat of a term adds less to the score. A frequency of 1 gives 1. */
export const saturate = (frequency: number): number => (frequency * (K1 + 1)) / (frequency + K1);

const lengthIn = ({ starts }: TermLists, document: number) => (starts[document + 1] ?? 0) - (starts[document] ?? 0);

/**
 * A field's average length, over only the documents that have it. Otherwise a rare field would always seem very long.
 */
function averageLength(words: TermLists, size: number): number {
  let filled = 0;
  for (let document = 0; document < size; document++) if (lengthIn(words, document) > 0) filled++;
  return filled === 0 ? 1 : words.terms.length / filled;
}

/** Calls `visit` for each occurrence of a term, document by document. */
function eachOccurrence(corpus: Corpus, visit: (term: number, document: number, weight: number) => void): void {
  function visitAll({ terms, starts }: TermLists, document: number, weight: number) {
    const end = starts[document + 1] ?? 0;
    for (let at = starts[document] ?? 0; at < end; at++) visit(terms[at] ?? 0, document, weight);
  }
  const fields = [...corpus.prose, ...corpus.minor].map((field) => ({
    ...field,
    average: averageLength(field.words, corpus.size),
  }));
  for (let document = 0; document < corpus.size; document++) {
    for (const { weight, lengthPenalty, average, words, alternates } of fields) {
      const damped = weight / (1 - lengthPenalty + (lengthPenalty * lengthIn(words, document)) / average);
      visitAll(words, document, damped);
      visitAll(alternates, document, damped * ALTERNATE_WEIGHT);
    }
  }
}

function countDocuments(corpus: Corpus): Int32Array {
  const counts = new Int32Array(corpus.termOfStem.size);
  const lastSeenIn = new Int32Array(counts.length).fill(-1);
  eachOccurrence(corpus, (term, document) => {
    if (lastSeenIn[term] !== document) counts[term] = (counts[term] ?? 0) + 1;
    lastSeenIn[term] = document;
  });
  return counts;
}

/** Builds the inverted index. Each term owns one contiguous range of `documents` and of `frequencies`. */
export function createPostings(corpus: Corpus): Postings {
  const counts = countDocuments(corpus);
  const starts = new Int32Array(counts.length + 1);
  for (let term = 0; term < counts.length; term++) starts[term + 1] = (starts[term] ?? 0) + (counts[term] ?? 0);

  const documents = new Int32Array(starts[counts.length] ?? 0);
  const frequencies = new Float32Array(documents.length);
  const ends = starts.slice();
  eachOccurrence(corpus, (term, document, weight) => {
    let end = ends[term] ?? 0;
    if (end === starts[term] || documents[end - 1] !== document) documents[end++] = document;
    frequencies[end - 1] = (frequencies[end - 1] ?? 0) + weight;
    ends[term] = end;
  });
  for (let at = 0; at < frequencies.length; at++) frequencies[at] = saturate(frequencies[at] ?? 0);

  const size = corpus.size;
  const rawIdf = (count: number) => Math.log(1 + (size - count + 0.5) / (count + 0.5));
  return {
    idf: (term) => (term === undefined ? 1 : rawIdf(counts[term] ?? 1) / rawIdf(1)),
    addTo(scores, term, weight) {
      const end = starts[term + 1] ?? 0;
      for (let at = starts[term] ?? 0; at < end; at++) {
        const document = documents[at] ?? 0;
        scores[document] = (scores[document] ?? 0) + weight * (frequencies[at] ?? 0);
      }
    },
  };
}
