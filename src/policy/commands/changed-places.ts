import { posix } from "node:path";
import type { CommandPart, Operand } from "./command.js";

/** Programs that change the files which they are given, and nothing else. */
const CHANGES_ALL = /^(rm|rmdir|mv|touch|mkdir|tee|truncate|shred|unlink|trash)$/;
/** The same, except that the first word is a mode or a script, or that all but the last are only read. */
const CHANGES_LATER = /^(chmod|chown|sed)$/;
const CHANGES_LAST = /^(cp|ln|install|rsync)$/;
const HERE: Operand = { text: ".", glob: false };

/**
 * What a program is likely to change: the files that it names if it is one such as `rm`, and otherwise the folder that it runs
 * in. toolcrib's own commands choose their checkout themselves.
 */
export function changedBy({ words: [program = "", ...args], effect, writes }: CommandPart): Operand[] {
  const name = posix.basename(program);
  if (effect === "read" || name === "toolcrib") return writes;
  const given = args.filter((word) => !word.startsWith("-"));
  const named = CHANGES_ALL.test(name)
    ? given
    : CHANGES_LATER.test(name)
      ? given.slice(1)
      : CHANGES_LAST.test(name)
        ? given.slice(-1)
        : [];
  // A path from a variable could be anywhere, and is most often here.
  return [
    ...writes,
    ...(named.length > 0 ? named.map((text) => (/^[$`]/.test(text) ? HERE : { text, glob: false })) : [HERE]),
  ];
}
