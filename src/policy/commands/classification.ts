import type { CommandPart } from "./command.js";
import { isOption } from "./options.js";
import type { Word } from "./word.js";

/** What a program does with its arguments. */
export interface Classification
  extends Pick<CommandPart, "effect" | "searches" | "network" | "outside" | "staysInCheckout" | "changesShared"> {
  /** The files whose content the program uses. If absent, any argument may be such a file. */
  operands?: Word[];
  /** The arguments from the subcommand on, without the options before it: `push` for `git -C a push`. */
  canonical?: string[];
  /** The folders that the program changes into before it starts, in order, as with `git -C`. */
  chdirs?: Word[];
  /** The command is not recognised, so a repository may declare it to be read-only. */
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
    // A file may also be named inside a word, as in `--file=x`, `dd if=x`, `curl -d @x` and `-F field=@x`.
    const value = /^(?:[^=\s]*=@?|@)(.+)$/s.exec(word.text)?.slice(1) ?? [];
    return [...whole, ...value, ...attachedValues(word.text)].map((text) => ({ ...word, text }));
  });
}

/** In `-xf.env`, any letter may be an option that takes the rest as its value. This gives `f.env` and `.env`. */
function attachedValues(text: string): string[] {
  const letters = /^-([a-z]{1,8})/i.exec(text)?.[1] ?? "";
  return [...letters].map((_, index) => text.slice(index + 2).replace(/^@/, "")).filter(Boolean);
}
