import { splitWords } from "../../base/formats/shell-words.js";
import type { Rule } from "../../base/settings/rules.js";
import { analyseArgv } from "./analyse.js";
import type { CommandPart } from "./command.js";

export const startsWith = (words: string[], leading: string[]) => leading.every((word, index) => words[index] === word);

/** The options among `words`, each by itself: `-rf` is `-r` and `-f`. The commonest long ones count as their letters. */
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

/** The same leading words, and the rule's options anywhere among the command's. */
function resembles(words: string[], leading: string[]): boolean {
  const others = (all: string[]) => all.filter((word) => !word.startsWith("-"));
  return (
    startsWith(words, leading) ||
    (startsWith(others(words), others(leading)) &&
      optionsIn(leading).every((option) => optionsIn(words).includes(option)))
  );
}

/** A rule's leading words match whatever follows them, so the `git push *` and `git push:*` of other tools mean the same. */
function leadingWords(command: string | string[]): string[] {
  const words = typeof command === "string" ? splitWords(command) : command;
  return words
    .map((word, index) => (index === words.length - 1 ? word.replace(/:?(?<!\*)\*+$/, "") : word))
    .filter(Boolean);
}

/** To allow, a rule must name the very words that run. To ask or deny, any spelling of them is enough. */
export function ruleMatches({ command: written, decision }: Rule, part: CommandPart): boolean {
  if (!written) return true;
  const command = leadingWords(written);
  if (decision !== "allow") return [part.words, ...part.spellings].some((words) => resembles(words, command));
  // Allowing `git push` is not allowing `git push --force`.
  const coversEffect =
    part.effect !== "destructive" ||
    analyseArgv(command, new Map()).parts.some(({ effect }) => effect === "destructive");
  return part.plain && coversEffect && startsWith(part.words, command);
}
