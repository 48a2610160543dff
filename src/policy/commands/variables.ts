// Follows the variables that a command line sets, so that `DIR=/a; cd $DIR` is known to lead to /a.

import { literal, type Word } from "./word.js";

/** The value of each variable that the line has set so far. It is undefined if it cannot be known. */
export type Variables = Map<string, string | undefined>;

/** Stands for the current folder. The checkout's root may be further up, but it is in the same checkout. */
const IN_SAME_CHECKOUT = /^\$\(git rev-parse --show-toplevel\)$/;

/** The word with its variables filled in, if all of them are known. Otherwise the word as it is. */
export function withVariables(word: Word, variables: Variables): Word {
  if (!word.computed || word.glob) return word;
  if (IN_SAME_CHECKOUT.test(word.text)) return literal(".");
  const text = word.text.replace(/\$(?:(\w+)|\{(\w+)\})/g, (written, bare, braced, offset) => {
    const name = bare ?? braced;
    const value = variables.has(name) || name !== "HOME" ? variables.get(name) : "~";
    // `~` and `.` stand for whole paths, so they are right only at the start.
    return value === undefined || (offset > 0 && /^[~.]/.test(value)) ? written : value;
  });
  return /[$`]|^~[^/]|^\.[^/]/.test(text) ? word : literal(text);
}

/**
 * Notes a word that sets a variable: `NAME=VALUE`, or a bare name whose value comes from elsewhere. Any assignment may be
 * skipped or repeated, so a variable that gets two different values is not known.
 */
export function noteAssignment(word: Word, variables: Variables): void {
  const [, name, given] = /^(\w+)(?:=(.*))?/s.exec(word.text) ?? [];
  if (!name) return;
  const { text, computed } = withVariables({ ...word, text: given ?? "" }, variables);
  const isKnown = !computed && /^[^\s*?[]+$/.test(text) && (!variables.has(name) || variables.get(name) === text);
  variables.set(name, isKnown ? text : undefined);
}
