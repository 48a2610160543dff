import { posix } from "node:path";
import { type Analysis, descend, doubt, giveUp } from "./analysis.js";
import { type Classification, possibleFiles } from "./classification.js";
import type { CommandPart, Operand } from "./command.js";
import { either, isKnowable, moveTo, type Outcome, union } from "./folders.js";
import { nestedCommands, nestedScript } from "./nested.js";
import { list } from "./options.js";
import { judgeProgram } from "./programs.js";
import { literal, texts, type Word } from "./word.js";
import { unwrap } from "./wrappers.js";

export interface Invocation {
  words: Word[];
  folders: string[];
  /** Something beside the words decides what runs: a variable, sudo, or arguments that xargs adds. */
  altered: boolean;
  /** Its spellings with the wrappers that have been taken off. */
  wrapped?: string[][];
}

const UNKNOWN_FOLDER = "changes to a folder that cannot be known";
const MAX_FOLDERS = 32;

/** Builtins that change what later commands mean. */
const DOUBTFUL = Object.entries({
  "sets a variable": list("export declare typeset local readonly unset let read readarray mapfile getopts"),
  "defines an alias": ["alias"],
  "evaluates text as commands": list("eval trap"),
  "runs a file in the shell itself": list("source ."),
  "changes how the shell works": list("hash enable shopt"),
  [UNKNOWN_FOLDER]: list("pushd popd"),
});

/** Adds the parts that one program and its arguments make. */
export function addInvocation(analysis: Analysis, invocation: Invocation): Outcome {
  const cost = invocation.words.reduce((sum, word) => sum + word.text.length + 1, 0);
  return descend(analysis, cost, () => {
    const { words, folders, altered, wrapped = [] } = invocation;
    const inner = unwrap(words);
    if (!inner) return addProgram(analysis, invocation);
    const outcome = addInvocation(analysis, {
      words: inner.command,
      folders: follow(analysis, folders, inner.moves),
      altered: altered || !inner.transparent,
      wrapped: [...wrapped, ...spellingsOf(words)],
    });
    // `command cd` moves the shell, and `env cd` does not.
    return { succeeded: union(outcome.succeeded, folders), failed: folders };
  });
}

function addProgram(analysis: Analysis, invocation: Invocation): Outcome {
  const { words, folders } = invocation;
  const [first, ...args] = words;
  if (!first) return either(folders);
  if (first.computed || first.glob) giveUp(analysis, "computes the name of a program");
  const program = posix.basename(first.text);
  const plain = !invocation.altered && !first.glob && !first.text.includes("/") && !words.some((word) => word.computed);
  for (const [reason, builtins] of DOUBTFUL) if (builtins.includes(first.text)) doubt(analysis, reason);

  const script = nestedScript(program, args);
  // Other shells parse differently, and other options load files, so those stay as a part of their own.
  const onlyScript = plain && program === "bash" && args.length === 2 && args[0]?.text === "-c" && script !== undefined;
  if (!onlyScript) {
    const classification = judgeProgram(program, args, analysis.declared);
    const place = follow(analysis, folders, classification.moves ?? []);
    analysis.line.parts.push(makePart({ ...invocation, folders: place }, classification, plain));
  }
  if (script?.computed || script?.glob) giveUp(analysis, "computes the commands that it runs");
  if (script) analysis.addScript(script.text, folders);
  for (const command of nestedCommands(program, args)) {
    addInvocation(analysis, { words: command, folders, altered: true });
  }
  if (first.text !== "cd") return either(folders);
  const targets = args.filter(({ text }, index) => index > 0 || (text !== "--" && text !== "-L"));
  if (targets.length > 1) doubt(analysis, UNKNOWN_FOLDER);
  return { succeeded: follow(analysis, folders, [targets[0] ?? literal("~")]), failed: folders };
}

function follow(analysis: Analysis, folders: string[], moves: Word[]): string[] {
  if (moves.length === 0) return folders;
  if (!moves.every(isKnowable) || Math.max(folders.length, moves.length) > MAX_FOLDERS) {
    doubt(analysis, UNKNOWN_FOLDER);
    return folders;
  }
  const reached = texts(moves).reduce(moveTo, folders);
  analysis.budget -= reached.join().length;
  return reached;
}

function makePart(
  { words, folders, wrapped = [] }: Invocation,
  classification: Classification,
  plain: boolean,
): CommandPart {
  const [program = "", ...args] = texts(words);
  const canonical = classification.canonical ? [[posix.basename(program), ...classification.canonical]] : [];
  const spellings = [...spellingsOf(words), ...canonical, ...wrapped];
  const known = classification.operands ?? [];
  const demoted = classification.effect === "read" && (!plain || known.some(showsEnvironment));
  const operands = demoted || !classification.operands ? [...known, ...possibleFiles(words.slice(1))] : known;
  return {
    words: [program, ...args],
    plain,
    spellings: [...new Map(spellings.map((spelling) => [JSON.stringify(spelling), spelling])).values()],
    effect: demoted ? "execute" : classification.effect,
    folders,
    operands: toOperands(operands),
    writes: [],
    ...(classification.searches && { searches: classification.searches }),
    ...(classification.network && !demoted && { network: true }),
    ...((classification.outside || (classification.network && demoted)) && { outside: true }),
  };
}

function spellingsOf(words: Word[]): string[][] {
  const [program = "", ...args] = texts(words);
  return [
    [program, ...args],
    [posix.basename(program), ...args],
  ];
}

/** `/proc/self/environ` is what `env` prints. */
export function showsEnvironment({ text, glob }: Operand): boolean {
  return /(^|\/)environ$/.test(text) || (glob && /(^|\/)proc\//.test(text));
}

export function toOperands(words: Word[]): Operand[] {
  return [...new Map(words.map(({ text, glob }) => [`${glob}${text}`, { text, glob }])).values()];
}
