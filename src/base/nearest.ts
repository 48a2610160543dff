import { distance } from "fastest-levenshtein";

const MAX_COMPARED_LENGTH = 200;
const MAX_NAME_LENGTH = 1000;

/** A name without its case and separators: `fs_read`, `FS.read` and `fsRead` all give `fsread`. */
export function plainName(name: string): string {
  // Not \p{L}: compiling that costs the start-up hook several milliseconds.
  return name
    .slice(0, MAX_NAME_LENGTH)
    .toLowerCase()
    .replace(/[^a-z0-9\u00c0-\uffff]/g, "");
}

/** A copy of `table` with normalized keys, so that `Command` is read as `command`. */
export const normalizeKeys = (table: Record<string, unknown>): Record<string, unknown> =>
  Object.fromEntries(Object.entries(table).map(([key, value]) => [plainName(key), value]));

const sortedLetters = (name: string): string => [...name].sort().join("");

/** The candidates that `name` may be a slip for, the likeliest first. */
export function nearest(name: string, candidates: Iterable<string>, limit = 3): string[] {
  const wanted = plainName(name.slice(0, MAX_COMPARED_LENGTH));
  const allowed = Math.max(1, Math.floor(wanted.length / 3));
  const close: { candidate: string; cost: number }[] = [];
  for (const candidate of candidates) {
    const plain = plainName(candidate);
    const edits = distance(wanted, plain);
    // Two swapped letters are one slip, though they take two edits.
    const cost = edits === 2 && sortedLetters(wanted) === sortedLetters(plain) ? 1 : edits;
    const overlaps = Math.min(wanted.length, plain.length) >= 3 && (plain.includes(wanted) || wanted.includes(plain));
    if (cost <= allowed || overlaps) close.push({ candidate, cost });
  }
  return close
    .sort((a, b) => a.cost - b.cost)
    .slice(0, limit)
    .map(({ candidate }) => candidate);
}

/** ` Did you mean "x"?`, or nothing where no candidate is near. */
export function didYouMean(name: string, candidates: Iterable<string>): string {
  const [best] = nearest(name, candidates, 1);
  return best === undefined ? "" : ` Did you mean "${best}"?`;
}
