import type { JsonObject } from "../../base/formats/json.js";
import { didYouMean } from "../../base/nearest.js";
import { BadDeclaration } from "../../catalog/bad-declaration.js";

/** A tool's `run` list. A nested list is a group of words that is dropped as a whole if a value in it is absent. */
export type ArgumentTemplate = (string | string[])[];

/** Matches `{field}` and the on/off switch `{field?}`, but not a shell's `${name}` or another template's `{{name}}`. */
const PLACEHOLDER = /(?<!\$|\{(?=\{[\w-]+\}\}))\{([A-Za-z_][\w-]*)(\?)?\}/g;
const SHELL = /(^|\/)(sh|bash|zsh|dash|ksh|fish)$/;

/** A fault in a tool's `run` key. */
export const badRun = (message: string, fix: string) => new BadDeclaration(["run"], message, fix);

const placeholdersIn = (word: string) =>
  [...word.matchAll(PLACEHOLDER)].map(([whole, name = ""]) => ({ name, alone: whole === word }));

/** If `words` run a shell with `-c`, the index of the word that is the shell's script. */
function shellScriptAt(words: string[]): number | undefined {
  const shell = words.findIndex((word) => SHELL.test(word));
  const isOption = (index: number) =>
    /^[-+]/.test(words[index] ?? "") || /^([-+]\w*[oO]|--rcfile|--init-file)$/.test(words[index - 1] ?? "");
  const first = words.findIndex((_word, index) => index > shell && !isOption(index));
  const hasCommandOption = words.slice(shell + 1, first).some((word) => /^-\w*c\w*$|^--command$/.test(word));
  return shell !== -1 && hasCommandOption ? first : undefined;
}

/** Refuses a template in which input could become code, or in which a field's name is misspelt. */
export function checkTemplate(run: ArgumentTemplate, fields: string[], alwaysGiven: string[]): void {
  const [program] = run;
  if (typeof program !== "string" || program === "" || placeholdersIn(program).length > 0)
    throw badRun("run must start with the name of a program.", "Write it like [python3, scripts/task.py].");
  // In `[--limit, "{n}", file]`, leaving out the optional `n` would make `file` the value of `--limit`.
  for (const [index, item] of run.slice(0, -1).entries()) {
    const option = run[index - 1];
    const name = typeof item === "string" ? /^\{([\w-]+)\}$/.exec(item)?.[1] : undefined;
    const isOptional = name && fields.includes(name) && !alwaysGiven.includes(name);
    if (isOptional && typeof option === "string" && /^--[\w-]+$/.test(option))
      throw badRun(
        `Without ${name}, ${option} would take the next argument as its value.`,
        `Nest the two: [${option}, "{${name}}"].`,
      );
  }
  const words = run.flat();
  const script = shellScriptAt(words);
  words.forEach((word, index) => {
    for (const { name, alone } of placeholdersIn(word)) {
      const hint = didYouMean(name, fields).trim();
      if (!fields.includes(name) && (alone || hint || /^-[\w-]+=\{[\w-]+\}$/.test(word))) {
        throw badRun(
          `run uses {${name}}, which input does not declare.`,
          hint || "Declare it; or if it is meant literally, put a space inside the braces.",
        );
      }
      if (fields.includes(name) && index === script) {
        throw badRun(
          `{${name}} is inside a shell script, where its text would run as code.`,
          `Use "$1" there, and add the arguments sh, "{${name}}" after the script.`,
        );
      }
    }
  });
}

const asArgument = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));

/** The arguments that one word expands to, or undefined if a value that it needs is absent. */
function expandWord(word: string, input: JsonObject, fields: string[]): string[] | undefined {
  const used = placeholdersIn(word).filter(({ name }) => fields.includes(name));
  const given = (name: string) => (Object.hasOwn(input, name) ? (input[name] ?? undefined) : undefined);
  const isAbsent = (name: string) => [given(name) ?? []].flat().length === 0;
  const isSwitchedOff = (name: string) => word.includes(`{${name}?}`) && given(name) === false;
  if (used.some(({ name }) => isAbsent(name) || isSwitchedOff(name))) return undefined;
  const [only] = used;
  if (only?.alone) return word.endsWith("?}") ? [] : [given(only.name)].flat().map(asArgument);
  return [
    word.replace(PLACEHOLDER, (whole, name: string, isSwitch) =>
      !fields.includes(name) ? whole : isSwitch ? "" : asArgument(given(name)),
    ),
  ];
}

/** Builds the argument list for `input`. A value is never split at spaces, and never searched for placeholders. */
export function expandTemplate(run: ArgumentTemplate, input: JsonObject, fields: string[]): string[] {
  return run.flatMap((item) => {
    const words = [item].flat().map((word) => expandWord(word, input, fields));
    return words.includes(undefined) ? [] : words.flatMap((expanded) => expanded ?? []);
  });
}
