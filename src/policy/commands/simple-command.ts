import { posix } from "node:path";
import { type Analysis, addDoubt, descend, markOpaque } from "./analysis.js";
import { type Classification, possibleFiles } from "./classification.js";
import type { CommandPart, Operand } from "./command.js";
import { type FoldersAfter, isKnowable, moveTo, regardlessOfExit, union } from "./folders.js";
import { nestedCommands, nestedScript } from "./nested.js";
import { list } from "./options.js";
import { classifyProgram } from "./programs.js";
import { noteAssignment, withVariables } from "./variables.js";
import { literal, texts, type Word } from "./word.js";
import { unwrap } from "./wrappers.js";

/** One program with its arguments, and the folders that it may start in. */
export interface SimpleCommand {
  words: Word[];
  folders: string[];
  /** True if something besides `words` affects what runs, such as a variable, sudo, or arguments that xargs adds. */
  altered: boolean;
  /** The spellings of the command before wrappers such as `timeout 5` were removed. */
  wrapped?: string[][];
}

export const UNKNOWN_FOLDER = "changes to a folder that cannot be known";
const MAX_FOLDERS = 32;

const SETTERS = list("export declare typeset local readonly unset let read readarray mapfile getopts");

/** Shell builtins that change what later commands mean, by the doubt to record for them. */
const SHELL_CHANGING_BUILTINS = Object.entries({
  "sets a variable": SETTERS,
  "defines an alias": ["alias"],
  "evaluates text as commands": list("eval trap"),
  "runs a file in the shell itself": list("source ."),
  "changes how the shell works": list("hash enable shopt"),
});

/** Adds the parts for one command to the analysis, after removing any wrappers such as `timeout 5` or `env`. */
export function addCommand(analysis: Analysis, simpleCommand: SimpleCommand): FoldersAfter {
  const cost = simpleCommand.words.reduce((sum, word) => sum + word.text.length + 1, 0);
  return descend(analysis, cost, () => {
    const { words, folders, altered, wrapped = [] } = simpleCommand;
    const inner = unwrap(words);
    if (!inner) return addProgram(analysis, simpleCommand);
    const after = addCommand(analysis, {
      words: inner.command,
      folders: applyChdirs(analysis, folders, inner.chdirs),
      altered: altered || !inner.transparent,
      wrapped: [...wrapped, ...spellingsOf(words)],
    });
    // `command cd x` changes the shell's folder but `env cd x` does not, so keep both possibilities.
    return { succeeded: union(after.succeeded, folders), failed: folders };
  });
}

function addProgram(analysis: Analysis, simpleCommand: SimpleCommand): FoldersAfter {
  const { words, folders } = simpleCommand;
  const [first, ...args] = words;
  if (!first) return regardlessOfExit(folders);
  if (first.computed || first.glob) markOpaque(analysis, "computes the name of a program");
  const program = posix.basename(first.text);
  const plain =
    !simpleCommand.altered && !first.glob && !first.text.includes("/") && !words.some((word) => word.computed);
  for (const [reason, builtins] of SHELL_CHANGING_BUILTINS)
    if (builtins.includes(first.text)) addDoubt(analysis, reason);
  if (SETTERS.includes(first.text)) for (const word of args) noteAssignment(word, analysis.variables);

  const script = nestedScript(program, args);
  // A plain `bash -c SCRIPT` is judged by its script alone. Other shells parse differently and other options load
  // files, so in those cases the shell also counts as a part.
  const onlyScript = plain && program === "bash" && args.length === 2 && args[0]?.text === "-c" && script !== undefined;
  if (!onlyScript) {
    const classification = classifyProgram(program, args, analysis.declared);
    const place = applyChdirs(analysis, folders, classification.chdirs ?? []);
    analysis.line.parts.push(makePart({ ...simpleCommand, folders: place }, classification, plain));
  }
  if (script?.computed || script?.glob) markOpaque(analysis, "computes the commands that it runs");
  if (script) analysis.addScript(script.text, folders);
  for (const command of nestedCommands(program, args)) {
    addCommand(analysis, { words: command, folders, altered: true });
  }
  return changeFolder(analysis, first.text, args, folders);
}

/** Follows the builtins that move the shell. Any other program leaves it where it is. */
function changeFolder(analysis: Analysis, program: string, args: Word[], folders: string[]): FoldersAfter {
  if (program === "popd") {
    if (args.length > 0 || analysis.pushed.length === 0) addDoubt(analysis, UNKNOWN_FOLDER);
    return { succeeded: analysis.pushed.length > 0 ? analysis.pushed : folders, failed: folders };
  }
  if (program !== "cd" && program !== "pushd") return regardlessOfExit(folders);
  const targets = args.filter(({ text }, index) => index > 0 || (text !== "--" && text !== "-L"));
  if (program === "pushd") analysis.pushed = union(analysis.pushed, folders);
  // With `+1` or with no folder, pushd goes to one that is already on its stack.
  const rotates = program === "pushd" && (targets[0]?.text ?? "+").startsWith("+");
  if (targets.length > 1 || rotates) addDoubt(analysis, UNKNOWN_FOLDER);
  return { succeeded: applyChdirs(analysis, folders, rotates ? [] : [targets[0] ?? literal("~")]), failed: folders };
}

function applyChdirs(analysis: Analysis, folders: string[], written: Word[]): string[] {
  if (written.length === 0) return folders;
  const chdirs = written.map((word) => withVariables(word, analysis.variables));
  if (!chdirs.every(isKnowable) || Math.max(folders.length, chdirs.length) > MAX_FOLDERS) {
    addDoubt(analysis, UNKNOWN_FOLDER);
    return folders;
  }
  const reached = texts(chdirs).reduce(moveTo, folders);
  analysis.budget -= reached.join().length;
  return reached;
}

function makePart(
  { words, folders, wrapped = [] }: SimpleCommand,
  classification: Classification,
  plain: boolean,
): CommandPart {
  const [program = "", ...args] = texts(words);
  const canonical = classification.canonical ? [[posix.basename(program), ...classification.canonical]] : [];
  const spellings = [...spellingsOf(words), ...canonical, ...wrapped];
  const known = classification.operands ?? [];
  const isDowngraded = classification.effect === "read" && (!plain || known.some(showsEnvironment));
  const operands = isDowngraded || !classification.operands ? [...known, ...possibleFiles(words.slice(1))] : known;
  return {
    words: [program, ...args],
    plain,
    spellings: [...new Map(spellings.map((spelling) => [JSON.stringify(spelling), spelling])).values()],
    effect: isDowngraded ? "execute" : classification.effect,
    folders,
    operands: toOperands(operands),
    writes: [],
    ...(classification.staysInCheckout && { staysInCheckout: true }),
    ...(classification.changesShared && { changesShared: classification.changesShared }),
    ...(classification.searches && { searches: classification.searches }),
    ...(classification.network && !isDowngraded && { network: true }),
    ...((classification.outside || (classification.network && isDowngraded)) && { outside: true }),
  };
}

function spellingsOf(words: Word[]): string[][] {
  const [program = "", ...args] = texts(words);
  return [
    [program, ...args],
    [posix.basename(program), ...args],
  ];
}

/** Whether an operand may be a file such as `/proc/self/environ`, which holds every environment variable. */
export function showsEnvironment({ text, glob }: Operand): boolean {
  return /(^|\/)environ$/.test(text) || (glob && /(^|\/)proc\//.test(text));
}

export function toOperands(words: Word[]): Operand[] {
  return [...new Map(words.map(({ text, glob }) => [`${glob}${text}`, { text, glob }])).values()];
}
