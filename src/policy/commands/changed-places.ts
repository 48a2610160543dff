import { posix } from "node:path";
import type { CommandPart, Operand } from "./command.js";

const isOption = (word: string) => word.startsWith("-");

/** The values of the options whose names match, given as `-C a` or `--dir=a`. */
const valuesOf = (args: string[], option: RegExp) =>
  args.flatMap((word, index) => {
    const [name = "", ...value] = word.split("=");
    if (!option.test(name)) return [];
    return value.length > 0 ? value.join("=") : (args[index + 1] ?? []);
  });

/** The words that are no option, and no value of an option that matches `takesValue`. */
const positionals = (args: string[], takesValue?: RegExp) =>
  args.filter((word, index) => word && !isOption(word) && !takesValue?.test(args[index - 1] ?? ""));

/** The files of `sed` or `perl`, whose script is the value of `-e` or else the first word. */
function editedInPlace(args: string[]): string[] {
  const script = /^(-[a-zA-Z]*[ef]|--expression|--file)$/;
  return positionals(args, script).slice(valuesOf(args, script).length > 0 ? 0 : 1);
}

function destination(args: string[], program: string): string[] {
  const folders = program === "rsync" ? [] : valuesOf(args, /^(-t|--target-directory)$/);
  return folders.length > 0 ? folders : positionals(args).slice(1).slice(-1);
}

function searchedFolders(args: string[]): string[] {
  return args.slice(0, args.findIndex(isOption));
}

/** Programs whose arguments say what they change. An empty list stands for the folder that the program runs in. */
const CHANGES: [RegExp, (args: string[], program: string) => string[]][] = [
  [/^(rm|rmdir|mv|tee|unlink|trash)$/, (args) => positionals(args)],
  [/^(touch|truncate|shred)$/, (args) => positionals(args, /^-[dnrst]$/)],
  [/^mkdir$/, (args) => positionals(args, /^-m$/)],
  [/^(chmod|chown)$/, (args) => positionals(args).slice(1)],
  [/^(cp|ln|install|rsync)$/, destination],
  [/^sed$/, editedInPlace],
  [/^perl$/, (args) => (args.some((word) => /^-[\dlnpw]*i/.test(word)) ? editedInPlace(args) : [])],
  [/^find$/, (args) => (args.includes("-delete") ? searchedFolders(args) : [])],
  [/^dd$/, (args) => valuesOf(args, /^of$/)],
  [/^(npm|pnpm|yarn|bun|make)$/, (args) => valuesOf(args, /^(-C|--prefix|--dir|--directory|--cwd)$/)],
];

/** A formatter or a linter that is told to write changes the absolute paths that it is given, and perhaps its own folder. */
function rewritten(args: string[]): string[] {
  if (!args.some((word) => word === "--write" || word === "--fix")) return [];
  return positionals(args, /^(-c|--.*(config|ignore|plugin).*)$/).filter(posix.isAbsolute);
}

/** These count as reads only while their arguments are plain, but change no file with any. toolcrib's own commands choose their checkout themselves. */
const CHANGES_NO_FILE = /^(cd|pushd|popd|export|echo|printf|toolcrib)$/;

function toOperand(text: string): Operand {
  const path = text.replace(/^\$(HOME|\{HOME\})(?=\/|$)/, "~");
  // A path from any other variable could be anywhere, and is most often here.
  return { text: /^[$`]/.test(path) ? "." : path, glob: false };
}

/**
 * What a program is likely to change: the files that it names if it is one such as `rm`, and otherwise the folder that it runs
 * in.
 */
export function changedBy({ words: [program = "", ...args], effect, writes }: CommandPart): Operand[] {
  const name = posix.basename(program);
  const redirected = writes.map((file) => (file.text.startsWith("$") ? toOperand(file.text) : file));
  if (effect === "read" || CHANGES_NO_FILE.test(name)) return redirected;
  const named = CHANGES.find(([programs]) => programs.test(name))?.[1](args, name) ?? [];
  return [...redirected, ...(named.length > 0 ? named : [".", ...rewritten(args)]).map(toOperand)];
}
