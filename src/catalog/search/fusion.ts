import type { Query } from "./query.js";
import { best, type Hit } from "./shortlist.js";

/** A document that does not match by words needs this cosine. Unrelated texts seldom reach it. */
const MIN_COSINE = 0.3;
/** If no document reaches this cosine, the query is about something else. */
const OFF_TOPIC_COSINE = 0.2;

/**
 * What a match by words adds to its cosine: 0.2 in first place, 0.15 in second, 0.12 in third. Places are used because
 * scores by words have no fixed scale.
 */
const bonusFor = (place: number): number => 0.6 / (3 + place);

/** Whether the query has nothing to do with the documents, though a few of its words may occur in them by chance. */
function fitsNothing({ words }: Query, cosines: Float32Array): boolean {
  const known = words.filter(({ term }) => term !== undefined).length;
  // A model gives a vector even for "?" or "the", but there is nothing in them to look for.
  return words.length === 0 || (known < words.length / 2 && cosines.every((cosine) => cosine < OFF_TOPIC_COSINE));
}

/**
 * Combines the matches by words with a model's cosines, of which there is one for each document. A cosine is NaN if the
 * document has no vector yet.
 */
export function fuse(
  query: Query,
  byWords: Hit[],
  cosines: Float32Array,
  { limit, accept }: { limit: number; accept: (document: number) => boolean },
): Hit[] {
  if (fitsNothing(query, cosines)) return [];
  const cosineOf = ({ document }: Hit) => cosines[document] ?? Number.NaN;
  const known = byWords.map(cosineOf).filter((cosine) => !Number.isNaN(cosine));
  known.sort((a, b) => b - a);
  const scores = cosines.map((cosine) => (cosine >= MIN_COSINE ? cosine : 0));
  for (const hit of byWords) {
    // Equal matches share a place.
    const place = byWords.findIndex(({ score }) => score === hit.score);
    // Without a vector, the third match by words is taken to have the third best cosine, so it stays near its place.
    const cosine = Number.isNaN(cosineOf(hit)) ? (known[place] ?? known.at(-1) ?? 0) : cosineOf(hit);
    scores[hit.document] = Math.max(cosine, 0) + bonusFor(place);
  }
  return best(scores, limit, accept);
}
