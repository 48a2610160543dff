import type { Word as SyntaxWord, WordPart } from "unbash";
import type { Operand } from "./command.js";

export interface Word extends Operand {
  /** True if the word's value is known only at run time, as with `$VAR`. */
  computed: boolean;
}

const GLOBS = new Set(["Glob", "ExtendedGlob", "BraceExpansion"]);
const LITERALS = new Set(["Literal", "SingleQuoted", "AnsiCQuoted"]);

export function literal(text: string): Word {
  return { text, glob: false, computed: false };
}

export function readWord(word: SyntaxWord): Word {
  const parts = word.parts ?? [];
  // `~user` and `~-` stand for folders that cannot be known here.
  const otherHome = /^~[^/]/.test(word.text);
  return {
    text: word.value,
    glob: parts.some((part) => GLOBS.has(part.type)),
    computed: otherHome || parts.some(isComputed),
  };
}

export function isComputed(part: WordPart): boolean {
  if (LITERALS.has(part.type)) return false;
  // Braces expand first, so `{$,}HOME` and `{~root,}` turn plain text into a variable or a home folder.
  if (part.type === "BraceExpansion" && /[$`~'"\\]/.test(part.text)) return true;
  if (part.type !== "DoubleQuoted" && !GLOBS.has(part.type)) return true;
  return "parts" in part && (part.parts ?? []).some(isComputed);
}

/** Whether the shell may expand a word into an option, as it does with `*` if a file is named `--output=x`. */
export function mayBecomeOption({ text, glob }: Word): boolean {
  return glob && !/^(--[\w-]+=|[\w./~])/.test(text);
}

export function texts(words: Word[]): string[] {
  return words.map((word) => word.text);
}
