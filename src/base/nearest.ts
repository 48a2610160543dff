import { distance } from "fastest-levenshtein";

const MAX_COMPARED_LENGTH = 200;
const MAX_NAME_LENGTH = 1000;

/** Removes case and separators from a name: `fs_read`, `FS.read` and `fsRead` all give `fsread`. */
export function normalizeName(name: string): string {
  // Avoid \p{L} here: compiling it would cost the start-up hook several milliseconds.
  return name
    .slice(0, MAX_NAME_LENGTH)
    .toLowerCase()
    .replace(/[^a-z0-9\u00c0-\uffff]/g, "");
}

/** A copy of `table` with normalized keys, so that `Command` is read as `command`. */
export const normalizeKeys = (table: Record<string, unknown>): Record<string, unknown> =>
  Object.fromEntries(Object.entries(table).map(([key, value]) => [normalizeName(key), value]));

const sortedLetters = (name: string): string => [...name].sort().join("");

/** Returns the candidates that `name` may be a misspelling of, the likeliest first. */
export function nearest(
  name: string,
  candidates: Iterable<string>,
  limit = 3,
  maxEdits = Number.POSITIVE_INFINITY,
): string[] {
  const wanted = normalizeName(name.slice(0, MAX_COMPARED_LENGTH));
  const allowed = Math.min(maxEdits, Math.max(1, Math.floor(wanted.length / 3)));
  const close: { candidate: string; cost: number }[] = [];
  for (const candidate of candidates) {
    const plain = normalizeName(candidate);
    const edits = distance(wanted, plain);
    // Count two swapped letters as one typo, although their edit distance is two.
    const cost = edits === 2 && sortedLetters(wanted) === sortedLetters(plain) ? 1 : edits;
    const overlaps = Math.min(wanted.length, plain.length) >= 3 && (plain.includes(wanted) || wanted.includes(plain));
    if (cost <= allowed || overlaps) close.push({ candidate, cost });
  }
  return close
    .sort((a, b) => a.cost - b.cost)
    .slice(0, limit)
    .map(({ candidate }) => candidate);
}

/** Returns ` Did you mean "x"?` to append to a message, or "" if no candidate is similar to `name`. */
export function didYouMean(name: string, candidates: Iterable<string>): string {
  const [best] = nearest(name, candidates, 1);
  return best === undefined ? "" : ` Did you mean "${best}"?`;
}

/** The advice for an unknown name: the nearest known one, or else all of them, as in "The keys: a, b." */
export const suggest = (written: string, noun: string, known: readonly string[]) =>
  didYouMean(written, known).trim() || `The ${noun}: ${known.join(", ")}.`;
