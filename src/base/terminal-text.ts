import { printable } from "./text.js";

/**
 * Quotes untrusted text for a terminal prompt, with a bar before each line. The text cannot move the cursor, pose as
 * toolcrib's own output, or push a line out of sight with white space.
 */
export function quoted(text: string): string {
  return printable(text.replace(/\r(?=\n)/g, "␍"))
    .replace(/[^\S\n]{60,}/g, (run) => ` [${run.length} spaces] `)
    .replace(/\n(?:[^\S\n]*\n){4,}/g, (run) => `\n[${run.split("\n").length - 2} empty lines]\n`)
    .replace(/^/gm, "│ ");
}

/** Makes untrusted text safe for a terminal, and puts it on one line. */
export const oneLineOf = (text: string): string => printable(text).replace(/\s+/g, " ");
