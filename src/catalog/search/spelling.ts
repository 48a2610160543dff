import { distance } from "fastest-levenshtein";
import { bitCount } from "./lexicon.js";

const MIN_CORRECTED_LENGTH = 4;
const MIN_LENGTH_FOR_TWO_TYPOS = 9;
const MAX_CORRECTED_LENGTH = 40;

function letterBits(word: string): number {
  let bits = 0;
  for (let at = 0; at < word.length; at++) bits |= 1 << (word.charCodeAt(at) % 32);
  return bits;
}

/** The edit distance, counting a swap of two adjacent letters as one typo. */
function typosBetween(typed: string, word: string): number {
  let at = 0;
  while (at < typed.length && typed[at] === word[at]) at++;
  const unswapped = typed.slice(0, at) + typed.charAt(at + 1) + typed.charAt(at) + typed.slice(at + 2);
  return Math.min(distance(typed, word), 1 + distance(unswapped, word));
}

/**
 * Returns a function that lists the words a typed word may be a typo for. All words at the least distance are listed.
 */
export function createSpeller(words: Iterable<string>): (typed: string) => string[] {
  const byLength: { words: string[]; letters: number[] }[] = [];
  for (const word of words) {
    if (word.length > MAX_CORRECTED_LENGTH) continue;
    const group = byLength[word.length] ?? { words: [], letters: [] };
    group.words.push(word);
    group.letters.push(letterBits(word));
    byLength[word.length] = group;
  }

  function within(typed: string, typos: number): string[] {
    const typedLetters = letterBits(typed);
    const found: string[] = [];
    for (let length = typed.length - typos; length <= typed.length + typos; length++) {
      const { words = [], letters = [] } = byLength[length] ?? {};
      for (let at = 0; at < letters.length; at++) {
        // A typo removes at most one letter and adds at most one, so comparing letter sets rules out most words
        // cheaply.
        if (bitCount(typedLetters ^ (letters[at] ?? 0)) > 2 * typos) continue;
        // Almost any four letters are one substitution away from some word, so allow no extra letter at that length.
        if (typed.length === MIN_CORRECTED_LENGTH && typedLetters & ~(letters[at] ?? 0)) continue;
        const word = words[at] ?? "";
        if (typosBetween(typed, word) <= typos) found.push(word);
      }
    }
    return found;
  }

  return (typed) => {
    // Words with digits are not corrected: `sha512` is not a typo for `sha256`.
    if (typed.length < MIN_CORRECTED_LENGTH || /\d/.test(typed)) return [];
    const nearest = within(typed, 1);
    return nearest.length === 0 && typed.length >= MIN_LENGTH_FOR_TWO_TYPOS ? within(typed, 2) : nearest;
  };
}
