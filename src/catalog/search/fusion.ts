import { best, type Hit } from "./shortlist.js";

/** What the best match by words adds to its cosine. Other matches add less, in proportion to their scores. */
const WORDS_WEIGHT = 0.5;
/** A document that does not match by words needs this cosine. Unrelated texts seldom reach it. */
const MIN_COSINE = 0.3;

/**
 * Combines the matches by words with a model's cosines, of which there is one for each document. A cosine is NaN if the
 * document has no vector yet.
 */
export function fuse(byWords: Hit[], cosines: Float32Array, count: number, accept: (document: number) => boolean): Hit[] {
  const known = byWords.map(({ document }) => cosines[document] ?? Number.NaN).filter((cosine) => !Number.isNaN(cosine));
  known.sort((a, b) => b - a);
  const scores = cosines.map((cosine) => (cosine >= MIN_COSINE ? cosine : 0));
  const bestScore = byWords[0]?.score ?? 1;
  for (const [place, { document, score }] of byWords.entries()) {
    const own = cosines[document] ?? Number.NaN;
    // Without a vector, the third match by words is taken to have the third best cosine, so it stays near its place.
    const cosine = Number.isNaN(own) ? (known[place] ?? known.at(-1) ?? 0) : own;
    scores[document] = cosine + (WORDS_WEIGHT * score) / bestScore;
  }
  return best(scores, count, accept);
}
