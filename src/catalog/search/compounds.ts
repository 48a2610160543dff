import { stem } from "porter2";
import { type Lexicon, UNKNOWN } from "./lexicon.js";

const MIN_PART_LENGTH = 3;
const MAX_COMPOUND_LENGTH = 30;
/** A fixed cost for each part, added to its rarity, so that a few long words beat many short ones. */
const PART_COST = 1;

/** Splits a compound into English words: `carpark` gives `car` and `park`. Empty if `word` is itself a word. */
export function partsOf(word: string, lexicon: Lexicon): string[] {
  if (word.length < 2 * MIN_PART_LENGTH || word.length > MAX_COMPOUND_LENGTH) return [];
  if (!/^[a-z]+$/.test(word) || lexicon.rankOf(stem(word)) !== UNKNOWN) return [];

  // For each position in `word`, the cheapest way to split the letters before that position.
  const cheapest = new Map([[0, { cost: 0, parts: [] as string[] }]]);
  for (let start = 0; start < word.length; start++) {
    const before = cheapest.get(start);
    if (before === undefined) continue;
    for (let end = start + MIN_PART_LENGTH; end <= word.length; end++) {
      if (end < word.length && end > word.length - MIN_PART_LENGTH) continue;
      const part = word.slice(start, end);
      const rank = lexicon.rankOf(stem(part));
      if (rank === UNKNOWN) continue;
      const cost = before.cost + PART_COST + lexicon.rarity(rank);
      if (cost < (cheapest.get(end)?.cost ?? Infinity)) cheapest.set(end, { cost, parts: [...before.parts, part] });
    }
  }
  return cheapest.get(word.length)?.parts ?? [];
}
