// A model sees a mask in the place of a secret, and writes that mask back when it edits the lines around it. This puts the
// secret back, so that the file stays editable and the model still never sees the value.

import { MASK, maskSecrets } from "./secrets.js";

const MAX_MASKS = 300;
const MAX_CONTEXT = 5000;
/** How many characters around a mask must be as they were, unless there is only one secret that it can stand for. */
const MIN_CONTEXT = 4;

/** A text as a model sees it, and what each of its masks stands for. */
export interface MaskedText {
  shown: string;
  values: string[];
}

/** The secrets that are masked in a file's text. A short word, such as a local database's password, would hide ordinary code. */
export const secretsForFiles = (secrets: string[]): string[] =>
  secrets.filter((secret) => !/^[a-z]{1,11}$/.test(secret));

export function maskedView(text: string, secrets: string[]): MaskedText {
  const hidden: string[] = [];
  const marker = /\0(\d+)\0/g;
  const resolve = (marked: string) => marked.replace(marker, (_marker, index) => hidden[index] ?? "");
  const mark = (value: string) => `\0${hidden.push(resolve(value)) - 1}\0`;
  const marked = maskSecrets(text.replaceAll("\r\n", "\n"), [MASK, ...secretsForFiles(secrets)], mark);
  return { shown: marked.replace(marker, MASK), values: (marked.match(marker) ?? []).map(resolve) };
}

function positionsOfMasks(text: string): number[] {
  const positions: number[] = [];
  for (let at = text.indexOf(MASK); at !== -1; at = text.indexOf(MASK, at + 1)) positions.push(at);
  return positions;
}

/** How many characters agree before and after two masks. */
function sharedContext(a: string, atA: number, b: string, atB: number): number {
  const count = (offset: (step: number) => number) => {
    let steps = 0;
    while (
      steps < MAX_CONTEXT &&
      a[atA + offset(steps)] !== undefined &&
      a[atA + offset(steps)] === b[atB + offset(steps)]
    )
      steps++;
    return steps;
  };
  return count((step) => -1 - step) + count((step) => MASK.length + step);
}

/**
 * Finds what each mask in `text` stands for, by the mask in `source` whose surroundings agree most. A mask that is in doubt stays
 * a mask. A secret is used at most `copies` times as often as in `source`, since a further mask may stand for another.
 */
export function matchMasks(text: string, source: MaskedText, copies = 1): MaskedText {
  const theirs = positionsOfMasks(source.shown);
  const own = positionsOfMasks(text);
  const isOnly = new Set(source.values).size === 1 && own.length <= theirs.length;
  const used: string[] = [];
  const count = (values: string[], value: string) => values.filter((each) => each === value).length;
  for (const at of own) {
    const scores =
      Math.max(own.length, theirs.length) > MAX_MASKS
        ? []
        : theirs.map((other) => sharedContext(text, at, source.shown, other));
    const best = Math.max(...scores);
    const [value = MASK, ...rivals] = new Set(source.values.filter((_value, index) => scores[index] === best));
    const isSure =
      rivals.length === 0 &&
      (best >= MIN_CONTEXT || isOnly) &&
      count(used, value) < copies * count(source.values, value);
    used.push(isSure ? value : MASK);
  }
  return { shown: text, values: used };
}

/** The text with its secrets put back. */
export function unmasked({ shown, values }: MaskedText): string {
  const remaining = [...values];
  return shown.replaceAll(MASK, () => remaining.shift() ?? MASK);
}

/** Puts back into `text` the secrets of the file that it was copied from. */
export const unmask = (text: string, original: string, secrets: string[]): string =>
  text.includes(MASK) ? unmasked(matchMasks(text, maskedView(original, secrets))) : text;
