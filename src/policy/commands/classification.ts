import type { CommandPart } from "./command.js";
import { isOption } from "./options.js";
import type { Word } from "./word.js";

/** What a program does with its arguments. */
export interface Classification extends Pick<CommandPart, "effect" | "searches" | "network" | "outside"> {
  /** The files whose content it uses, where more is known than that any argument may be one. */
  operands?: Word[];
  /** Its arguments from the subcommand on, where options may come before that. */
  canonical?: string[];
  /** The folders that it moves through before it starts. */
  chdirs?: Word[];
  /** Nothing is known against it, so a repository may declare it a read. */
  unfamiliar?: true;
}

export type Classifier = (args: Word[]) => Classification;

export const EXECUTE: Classification = { effect: "execute" };
export const UNFAMILIAR: Classification = { effect: "execute", unfamiliar: true };
export const OUTSIDE: Classification = { effect: "execute", outside: true };
export const PUBLISH: Classification = { effect: "publish", outside: true };
export const DESTRUCTIVE: Classification = { effect: "destructive", outside: true };

export function read(operands: Word[] = []): Classification {
  return { effect: "read", operands };
}

/** Every argument and option value that may name a file, for a program whose options are not known. */
export function possibleFiles(args: Word[]): Word[] {
  const end = args.findIndex(({ text }) => text === "--");
  return args.flatMap((word, index) => {
    const whole = !isOption(word) || (end >= 0 && index > end) ? [word.text] : [];
    // Also as in `--file=x`, `dd if=x`, `curl -d @x` and `-F field=@x`.
    const value = /^(?:[^=\s]*=@?|@)(.+)$/s.exec(word.text)?.slice(1) ?? [];
    return [...whole, ...value, ...attachedValues(word.text)].map((text) => ({ ...word, text }));
  });
}

/** In `-xf.env`, any of the letters may be the one that takes the rest as its value. */
function attachedValues(text: string): string[] {
  const letters = /^-([a-z]{1,8})/i.exec(text)?.[1] ?? "";
  return [...letters].map((_, index) => text.slice(index + 2).replace(/^@/, "")).filter(Boolean);
}
