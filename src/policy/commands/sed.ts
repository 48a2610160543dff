import { type Classifier, EXECUTE, read } from "./classification.js";
import { grammar, has, parseAllowed, valuesOf } from "./options.js";

const SED = grammar("-n -E -r -s -u -z -e= --quiet --silent --regexp-extended --separate --expression=");

// Seds disagree on whether a slash between brackets ends a pattern, so brackets may hold only plain characters.
const PATTERN = String.raw`/(?:[^/\\[\n]|\\[^\nc]|\[\^?(?:[^/\\[\]\n^]|\[:[a-z]+:\])+\])*/`;
const ADDRESS = String.raw`(?:\d+(?:~\d+)?|\$|${PATTERN}I?)`;
const RANGE = String.raw`${ADDRESS}(?:, ?(?:${ADDRESS}|\+\d+))?`;
const SUBSTITUTION = String.raw`s${PATTERN}(?:[^/\\\n]|\\[^\n])*/[gpI\d]*`;
const PRINTING = String.raw`(?:${RANGE} *)?!?(?:[pdq=]|\{ *[pq=](?: *; *[pq=])*;? *\}|${SUBSTITUTION})`;
const STEP = new RegExp(String.raw`\s*${PRINTING} *(?:[;\n]\s*|$)`, "gy");

/** Whether every command in a script only prints. Others read or write files, or run programs. */
function onlyPrints(script: string): boolean {
  return script.replace(STEP, "") === "";
}

export const sed: Classifier = (args) => {
  const parsed = parseAllowed(args, SED);
  if (!parsed) return EXECUTE;
  const given = has(parsed, "-e --expression");
  // BSD's sed takes a positional before `-e` for the script.
  if (given && parsed.positionals.some((word, index, all) => word !== args.at(index - all.length))) return EXECUTE;
  const scripts = given ? valuesOf(parsed, "-e --expression") : parsed.positionals.slice(0, 1);
  const printing = scripts.every(({ text, glob }) => !glob && onlyPrints(text));
  return printing ? read(parsed.positionals.slice(given ? 0 : 1)) : EXECUTE;
};
