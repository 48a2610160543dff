import { parse } from "unbash";

/** Characters that mean something to a shell, but that are ordinary in `C:\tools\run.exe https://host/?a=1&b=2`. */
const OPERATORS = /[\\;&|<>()#`]/g;
/** Matches the private-use Unicode characters that stand in for `OPERATORS` while the line is parsed. */
const SUBSTITUTES = /[\uF000-\uF07F]/g;
const SUBSTITUTE_OFFSET = 0xf000;

const shifted = (by: number) => (character: string) => String.fromCharCode(character.charCodeAt(0) + by);
const hide = shifted(SUBSTITUTE_OFFSET);

/**
 * Splits a command line into words. Quotes work as in a shell, and nothing is expanded. An unclosed quote is literal,
 * and any kind of space separates words, such as the no-break space in text that was pasted from a web page.
 */
export function splitWords(line: string): string[] {
  // Put the command `:` in front, so that the parser takes no word for a keyword or an assignment.
  const parsed = (text: string) => parse(`: ${text.replace(OPERATORS, hide).replace(/[^\S\t]/g, " ")}`);
  const attempts = [line, line.replace(/'(?=[^']*$)/, hide), line.replace(/"(?=[^"]*$)/, hide)];
  const command = attempts.map(parsed).find(({ errors }) => !errors?.length)?.commands[0]?.command;
  if (command?.type !== "Command") return line.split(/\s+/).filter(Boolean);
  return command.args.map(({ value }) => String(value).replace(SUBSTITUTES, shifted(-SUBSTITUTE_OFFSET)));
}
