import { stem } from "porter2";
import { partsOf } from "./compounds.js";
import { inUsualWords } from "./jargon.js";
import { type Lexicon, UNKNOWN } from "./lexicon.js";
import { LITERAL } from "./literals.js";
import type { SearchIndex } from "./search-index.js";
import { runsOf, tokenize } from "./words.js";

/** The weight of quoted text and paths. */
const LITERAL_WEIGHT = 0.5;
/** The weight of a word that is not literally in the query: a spelling correction, or a part of a compound. */
const GUESS_WEIGHT = 0.5;

export interface QueryWord {
  /** The id of the word's stem. Undefined if no document has the word. */
  term: number | undefined;
  /** The word's frequency rank in the lexicon. */
  rank: number;
  weight: number;
}

/** Weights a word by its rarity in English. A few short documents cannot show that "want" says less than "weather". */
export const importanceOf = ({ rank, weight }: QueryWord, lexicon: Lexicon): number =>
  weight * Math.sqrt(lexicon.rarity(rank));

export interface Query {
  /** One entry for each distinct stem. */
  words: QueryWord[];
  /** The pairs of terms that are adjacent in the query. */
  pairs: [number, number][];
}

export function readQuery(text: string, { termOfStem, lexicon, correct }: SearchIndex): Query {
  const byStem = new Map<string, QueryWord>();
  const pairs: Query["pairs"] = [];

  function add(word: string, weight: number): QueryWord {
    const stemmed = stem(word);
    const entry = byStem.get(stemmed) ?? { term: termOfStem.get(stemmed), rank: lexicon.rankOf(stemmed), weight };
    entry.weight = Math.max(entry.weight, weight);
    byStem.set(stemmed, entry);
    return entry;
  }

  function addIfIndexed(word: string, weight: number): void {
    if (termOfStem.has(stem(word))) add(word, weight);
  }

  /**
   * Adds a word and returns its term. If it is neither indexed nor English, tries corrections and then splitting it.
   */
  function addOrGuess(word: string, weight: number): number | undefined {
    const { term, rank } = add(word, weight);
    if (term !== undefined || rank !== UNKNOWN) return term;
    const corrections = correct(word).map((correction) => add(correction, weight * GUESS_WEIGHT));
    if (corrections.length === 0) for (const part of partsOf(word, lexicon)) add(part, weight * GUESS_WEIGHT);
    return corrections[0]?.term;
  }

  function addAll(wording: string): void {
    let previous: { word: string; term: number | undefined } | undefined;
    for (const [at, piece] of wording.split(LITERAL).entries()) {
      const weight = at % 2 === 1 ? LITERAL_WEIGHT : 1;
      for (const { words, alternates } of runsOf(piece).map(tokenize)) {
        for (const alternate of alternates) addIfIndexed(alternate, weight * GUESS_WEIGHT);
        for (const word of words) {
          const term = addOrGuess(word, weight);
          // Also try two adjacent words joined, so that "key vault" finds "keyvault".
          if (previous) addIfIndexed(previous.word + word, weight);
          if (previous?.term !== undefined && term !== undefined) pairs.push([previous.term, term]);
          previous = { word, term };
        }
      }
    }
  }

  for (const wording of new Set([text, inUsualWords(text)])) addAll(wording);
  return { words: [...byStem.values()], pairs };
}
