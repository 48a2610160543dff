import { printable } from "./text.js";

/**
 * Foreign text for a person who is about to decide on it. It cannot move the cursor, pass for the program's own
 * lines, or push a line out of sight with white space.
 */
export function quoted(text: string): string {
  return printable(text.replace(/\r(?=\n)/g, "␍"))
    .replace(/[^\S\n]{60,}/g, (run) => ` [${run.length} spaces] `)
    .replace(/\n(?:[^\S\n]*\n){4,}/g, (run) => `\n[${run.split("\n").length - 2} empty lines]\n`)
    .replace(/^/gm, "│ ");
}

export const oneLineOf = (text: string): string => printable(text).replace(/\s+/g, " ");
