import { splitWords } from "../../base/formats/shell-words.js";
import type { Rule } from "../../base/settings/rules.js";
import { analyseArgv } from "./analyse.js";
import type { CommandPart } from "./command.js";

export const startsWith = (words: string[], leading: string[]) => leading.every((word, index) => words[index] === word);

/** Lists the options in `words` one by one: `-rf` gives `-r` and `-f`. `--force` and the like become their letters. */
function optionsIn(words: string[]): string[] {
  const short: Record<string, string> = {
    "--force": "-f",
    "--force-with-lease": "-f",
    "--recursive": "-r",
    "-R": "-r",
  };
  const options = words
    .filter((word) => word.startsWith("-"))
    .flatMap((word) =>
      /^-[a-z]+$/i.test(word) ? [...word.slice(1)].map((letter) => `-${letter}`) : (word.split("=")[0] ?? ""),
    );
  return options.map((option) => short[option] ?? option);
}

/** Whether a command starts with a rule's words. The rule's options may appear anywhere in the command. */
function resembles(words: string[], leading: string[]): boolean {
  const others = (all: string[]) => all.filter((word) => !word.startsWith("-"));
  return (
    startsWith(words, leading) ||
    (startsWith(others(words), others(leading)) &&
      optionsIn(leading).every((option) => optionsIn(words).includes(option)))
  );
}

/**
 * The words of a rule's command. Rules match by prefix, so a trailing wildcard in the style of other tools (`git push
 * *`, `git push:*`) is dropped.
 */
function leadingWords(command: string | string[]): string[] {
  const words = typeof command === "string" ? splitWords(command) : command;
  return words
    .map((word, index) => (index === words.length - 1 ? word.replace(/:?(?<!\*)\*+$/, "") : word))
    .filter(Boolean);
}

/** An `allow` rule must match the exact words that run. An `ask` or `deny` rule matches any spelling of them. */
export function ruleMatches({ command: written, decision }: Rule, part: CommandPart): boolean {
  if (!written) return true;
  const command = leadingWords(written);
  if (decision !== "allow") return [part.words, ...part.spellings].some((words) => resembles(words, command));
  // A rule that allows `git push` does not allow `git push --force`: to allow a destructive command, it must be one.
  const coversEffect =
    part.effect !== "destructive" ||
    analyseArgv(command, new Map()).parts.some(({ effect }) => effect === "destructive");
  return part.plain && coversEffect && startsWith(part.words, command);
}
