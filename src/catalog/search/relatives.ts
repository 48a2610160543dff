import { bitCount, type Lexicon, PLANE, UNKNOWN } from "./lexicon.js";

const MIN_SIMILARITY = 0.3;
const MAX_RELATIVES = 8;
/**
 * A cheap filter before the full comparison. Unrelated vectors differ in about half of their signs. Related ones rarely
 * differ in more than 58 of the first 128, or 110 of all 256.
 */
const MAX_OPPOSED_IN_HALF = 58;
const MAX_OPPOSED = 110;

export interface Relative {
  term: number;
  /** From 0 for a term that is barely related to 1 for the same meaning. */
  closeness: number;
}

/** Finds the terms nearest in meaning to a word of the lexicon. `ranks` holds each term's rank in the lexicon. */
export function createRelatives(ranks: Int32Array, lexicon: Lexicon): (rank: number) => Relative[] {
  const terms = Int32Array.from(ranks.keys()).filter((term) => ranks[term] !== UNKNOWN);
  const signs = new Int32Array(terms.length * PLANE);
  for (const [at, term] of terms.entries()) signs.set(lexicon.signsOf(ranks[term] ?? 0), at * PLANE);

  function opposedInHalf(wanted: Int32Array, at: number, from: number): number {
    let opposed = 0;
    for (let word = from; word < from + PLANE / 2; word++) {
      opposed += bitCount((wanted[word] ?? 0) ^ (signs[at * PLANE + word] ?? 0));
    }
    return opposed;
  }

  function scan(rank: number): Relative[] {
    const wanted = lexicon.signsOf(rank);
    const found: Relative[] = [];
    for (let at = 0; at < terms.length; at++) {
      const opposed = opposedInHalf(wanted, at, 0);
      if (opposed > MAX_OPPOSED_IN_HALF || opposed + opposedInHalf(wanted, at, PLANE / 2) > MAX_OPPOSED) continue;
      const term = terms[at] ?? 0;
      const closeness = (lexicon.similarity(rank, ranks[term] ?? 0) - MIN_SIMILARITY) / (1 - MIN_SIMILARITY);
      if (closeness > 0 && ranks[term] !== rank) found.push({ term, closeness });
    }
    return found.sort((a, b) => b.closeness - a.closeness).slice(0, MAX_RELATIVES);
  }

  // This cache needs no eviction, because it has at most one entry for each stem in the lexicon.
  const known = new Map<number, Relative[]>([[UNKNOWN, []]]);
  return (rank) => {
    const relatives = known.get(rank) ?? scan(rank);
    known.set(rank, relatives);
    return relatives;
  };
}
