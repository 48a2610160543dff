import { parse } from "unbash";

/** Characters that mean something to a shell, but that are ordinary in `C:\tools\run.exe https://host/?a=1&b=2`. */
const OPERATORS = /[\\;&|<>()#`]/g;
/** Matches the private-use Unicode characters that stand in for `OPERATORS` while the line is parsed. */
const SUBSTITUTES = /[\uF000-\uF07F]/g;
const SUBSTITUTE_OFFSET = 0xf000;

const shifted = (by: number) => (character: string) => String.fromCharCode(character.charCodeAt(0) + by);

/**
 * Splits a command line into words. Quotes work as in a shell, and nothing is expanded. An unclosed quote is literal.
 */
export function splitWords(line: string): string[] {
  // Put the command `:` in front, so that the parser takes no word for a keyword or an assignment.
  const script = parse(`: ${line.replace(OPERATORS, shifted(SUBSTITUTE_OFFSET)).replace(/[\r\n]/g, " ")}`);
  const command = script.commands[0]?.command;
  if (script.errors?.length || command?.type !== "Command") return line.split(/\s+/).filter(Boolean);
  return command.args.map(({ value }) => String(value).replace(SUBSTITUTES, shifted(-SUBSTITUTE_OFFSET)));
}
