import { type Classifier, EXECUTE, read } from "./classification.js";
import { grammar, has, parseAllowed, valuesOf } from "./options.js";

export const SED = grammar("-n -E -r -s -u -z -e= --quiet --silent --regexp-extended --separate --expression=");

// Versions of sed disagree on whether `/` inside `[...]` ends a pattern, so accept only plain characters in brackets.
const PATTERN = String.raw`/(?:[^/\\[\n]|\\[^\nc]|\[\^?(?:[^/\\[\]\n^]|\[:[a-z]+:\])+\])*/`;
const ADDRESS = String.raw`(?:\d+(?:~\d+)?|\$|${PATTERN}I?)`;
const RANGE = String.raw`${ADDRESS}(?:, ?(?:${ADDRESS}|\+\d+))?`;
const SUBSTITUTION = String.raw`s${PATTERN}(?:[^/\\\n]|\\[^\n])*/[gpI\d]*`;
const PRINTING = String.raw`(?:${RANGE} *)?!?(?:[pdq=]|\{ *[pq=](?: *; *[pq=])*;? *\}|${SUBSTITUTION})`;
const STEP = new RegExp(String.raw`\s*${PRINTING} *(?:[;\n]\s*|$)`, "gy");

/** Whether every command in a sed script only prints. Other sed commands can read or write files, or run programs. */
function onlyPrints(script: string): boolean {
  return script.replace(STEP, "") === "";
}

export const sed: Classifier = (args) => {
  const parsed = parseAllowed(args, SED);
  if (!parsed) return EXECUTE;
  const given = has(parsed, "-e --expression");
  // BSD's sed treats a positional argument that comes before `-e` as the script.
  if (given && parsed.positionals.some((word, index, all) => word !== args.at(index - all.length))) return EXECUTE;
  const scripts = given ? valuesOf(parsed, "-e --expression") : parsed.positionals.slice(0, 1);
  const printing = scripts.every(({ text, glob }) => !glob && onlyPrints(text));
  return printing ? read(parsed.positionals.slice(given ? 0 : 1)) : EXECUTE;
};
