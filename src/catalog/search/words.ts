const STOP_WORDS = new Set(
  `a about am an and any are as at be been being but by can could d did do does for from had has have he her him his
  how i if in into is it its just ll m may me might must my of on or our please re s shall she should so some such t
  than that the their them then there these they this those to us ve very was we were what when where which while who
  whom whose why will with would you your`.split(/\s+/),
);

const ASCII = /^[\0-\x7f]*$/;
const UNSPACED = /([\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Hang}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmr}\p{sc=Mymr}]+)/u;
const IDEOGRAPH = /\p{sc=Han}/gu;
// Splits camelCase. An acronym ends only before a capital with two lower-case letters, so "URLs" stays whole.
export const CAMEL_HUMP = /(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;
const ACCENTS = /[\u0300-\u036f]/g;

export interface Tokens {
  /** The words in lower case and in order, without stop words. */
  words: string[];
  /** Other words that should match the same text: `github` for "GitHub", and each ideograph by itself. */
  alternates: string[];
}

/** Splits text into unbroken runs of letters and digits. */
export function runsOf(text: string): string[] {
  return text.match(ASCII.test(text) ? /[A-Za-z0-9]+/g : /[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu) ?? [];
}

/** Scripts that put no spaces between words are matched by overlapping pairs of characters. */
function characterPairs(text: string): string[] {
  const characters = [...text];
  return characters.length === 1 ? characters : characters.slice(1).map((next, at) => characters[at] + next);
}

/** Splits one run of letters and digits into words, at camelCase boundaries and changes of script. Drops accents. */
export function tokenize(run: string): Tokens {
  if (/^[A-Z]?[a-z0-9]*$/.test(run)) {
    const word = run.toLowerCase();
    return { words: STOP_WORDS.has(word) ? [] : [word], alternates: [] };
  }
  const folded = run.normalize("NFKD").replace(ACCENTS, "").normalize("NFC");
  const pieces = folded.split(UNSPACED).map((piece, at): Tokens => {
    if (at % 2 === 1) return { words: characterPairs(piece), alternates: piece.match(IDEOGRAPH) ?? [] };
    const humps = piece.split(CAMEL_HUMP).map((hump) => hump.toLowerCase());
    return {
      words: humps.filter((hump) => hump !== "" && !STOP_WORDS.has(hump)),
      alternates: humps.length > 1 ? [piece.toLowerCase()] : [],
    };
  });
  return { words: pieces.flatMap(({ words }) => words), alternates: pieces.flatMap(({ alternates }) => alternates) };
}
