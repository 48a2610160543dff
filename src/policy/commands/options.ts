import { literal, mayBecomeOption, type Word } from "./word.js";

/**
 * Maps each option to what follows it: nothing (""), a value ("="), two values ("=="), or a value only if it is
 * attached ("?").
 */
export type Grammar = Map<string, string>;

export interface Arguments {
  options: { name: string; values: Word[] }[];
  positionals: Word[];
  /** True if an option is not in the grammar. An abbreviated option counts as unknown. */
  unknown: boolean;
  /** True if the shell could expand a glob into options, or into several words that shift the later arguments. */
  hasUnsafeGlob: boolean;
}

/** Splits a whitespace-separated list of names. */
export function list(names: string): string[] {
  return names.trim().split(/\s+/);
}

/** Builds a grammar from a list such as `-a -n= --lines= --color?`. `-#` stands for a number, as in `grep -3`. */
export function grammar(options: string): Grammar {
  return new Map(list(options).map((option) => [option.replace(/[=?]+$/, ""), /[=?]*$/.exec(option)?.[0] ?? ""]));
}

/** Splits arguments as getopt does. With `leading`, options end at the first positional. */
export function parseArguments(args: Word[], known: Grammar, leading = false): Arguments {
  const parsed: Arguments = { options: [], positionals: [], unknown: false, hasUnsafeGlob: false };
  let ended = false;
  for (let index = 0; index < args.length; index++) {
    const word = args[index] ?? literal("");
    if (!ended && mayBecomeOption(word)) parsed.hasUnsafeGlob = true;
    if (ended || !isOption(word)) {
      parsed.positionals.push(word);
      ended ||= leading;
    } else if (word.text === "--") {
      ended = true;
    } else {
      for (const [name, attached] of splitOption(word.text, known)) {
        const kind = known.get(name);
        const values = attached === undefined ? [] : [{ ...word, text: attached }];
        const missing = kind?.startsWith("=") ? kind.length - values.length : 0;
        const following = args.slice(index + 1, index + 1 + missing);
        index += missing;
        parsed.unknown ||= kind === undefined;
        parsed.hasUnsafeGlob ||= following.some((value) => value.glob);
        parsed.options.push({ name, values: [...values, ...following] });
      }
    }
  }
  return parsed;
}

function splitOption(text: string, known: Grammar): [name: string, attached?: string][] {
  if (text.startsWith("--")) {
    const equals = text.indexOf("=");
    return [equals < 0 ? [text] : [text.slice(0, equals), text.slice(equals + 1)]];
  }
  const cluster: [string, string?][] = [];
  for (let index = 1; index < text.length; index++) {
    const letter = text.charAt(index);
    const name = /\d/.test(letter) && known.has("-#") ? "-#" : `-${letter}`;
    if (known.get(name) && index + 1 < text.length) return [...cluster, [name, text.slice(index + 1)]];
    cluster.push([name]);
  }
  return cluster;
}

export function isOption({ text }: Word): boolean {
  return text.startsWith("-") && text !== "-";
}

/** Parses the arguments. Returns undefined if an option is unknown, or if a glob could expand into one. */
export function parseAllowed(args: Word[], known: Grammar): Arguments | undefined {
  const parsed = parseArguments(args, known);
  return parsed.unknown || parsed.hasUnsafeGlob ? undefined : parsed;
}

export function has({ options }: Arguments, names: string): boolean {
  const wanted = list(names);
  return options.some(({ name }) => wanted.includes(name));
}

export function valuesOf({ options }: Arguments, names: string): Word[] {
  const wanted = list(names);
  return options.flatMap(({ name, values }) => (wanted.includes(name) ? values : []));
}

/**
 * Whether an option's value is a word of its own that looks like an option, as in `-S --output=a`. A program that
 * disagrees about the first option would act on the second.
 */
export function hasOptionAsValue({ options }: Arguments, args: Word[]): boolean {
  const words = new Set(args);
  return options.some(({ values }) => values.some((value) => isOption(value) && words.has(value)));
}

/** Whether any word may be one of the options in `names`, even abbreviated or in a cluster. If unsure, it says yes. */
export function mentions(args: Word[], names: string): boolean {
  const wanted = list(names);
  return args.some(({ text }) => {
    const long = /^--[^=]+/.exec(text)?.[0];
    if (long) return wanted.some((name) => name.startsWith(long));
    const letters = /^-(\w+)/.exec(text)?.[1] ?? "";
    return wanted.some((name) => name.length === 2 && letters.includes(name.charAt(1)));
  });
}
