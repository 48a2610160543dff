import { type Classification, type Classifier, EXECUTE, read } from "./classification.js";
import { type Arguments, grammar, has, list, parseAllowed, parseArguments, valuesOf } from "./options.js";
import { literal, type Word } from "./word.js";

const SHARED = `
  -a -c -F -H -h -I -i -l -L -n -o -P -q -v -w -A= -B= -C= -e= -f= -m= --text --count --fixed-strings
  --ignore-case --files-with-matches --files-without-match --line-number --only-matching --quiet --invert-match
  --word-regexp --after-context= --before-context= --max-count= --null`;

export const GREP = grammar(`${SHARED}
  -# -b -E -G -r -R -s -T -U -x -z -Z -d= --regexp= --file= --context= --extended-regexp --basic-regexp --perl-regexp
  --recursive --dereference-recursive --directories= --include= --exclude= --exclude-dir= --exclude-from= --color
  --colour --with-filename --no-filename --no-messages --line-regexp --line-buffered --byte-offset --null-data
  --binary-files= --silent --no-group-separator`);
/** BSD's grep, which macOS has, takes a value for `--context` only after an `=`. */
const BSD_GREP = new Map([...GREP, ["--context", "?"]]);

export const RG = grammar(`${SHARED}
  -. -0 -b -N -p -s -S -u -U -x -d= -E= -g= -j= -M= -r= -t= -T= --regexp= --file= --context= --glob= --iglob= --type=
  --type-not= --type-list --files --hidden --no-ignore --no-ignore-vcs --unrestricted --follow --smart-case
  --case-sensitive --multiline --multiline-dotall --pcre2 --json --vimgrep --column --heading --no-heading --pretty
  --no-line-number --with-filename --no-filename --no-messages --no-config --line-regexp --line-buffered --stats
  --count-matches --trim --passthru --color= --sort= --sortr= --max-depth= --max-columns= --max-columns-preview
  --max-filesize= --replace= --threads= --encoding=`);

export const GIT_GREP = grammar(`${SHARED}
  -# -E -G -p -r -W -z --context= --extended-regexp --basic-regexp --perl-regexp --cached --untracked --no-index
  --name-only --full-name --heading --break --column --color --no-color --show-function --function-context --and
  --or --not --all-match --max-depth= --recurse-submodules --exclude-standard`);

const SOURCE_EXTENSIONS = list(
  "ts tsx mts cts js jsx mjs cjs py rb go rs java kt swift c h cc cpp hpp cs php md css html vue",
);
const CURRENT_FOLDER = [literal(".")];

/**
 * The files that a search reads, or `otherwise` if it names none. The first positional is the pattern, unless `-e` or
 * `-f` gives one. An unquoted glob as the pattern counts too, because the shell may expand it to files.
 */
function searched(parsed: Arguments, otherwise: Word[]): Word[] {
  const patterns = has(parsed, "-e -f --regexp --file") ? [] : parsed.positionals.slice(0, 1);
  const paths = parsed.positionals.slice(patterns.length);
  const globPatterns = [...patterns, ...valuesOf(parsed, "-e --regexp")].filter((word) => word.glob);
  return [...(paths.length > 0 ? paths : otherwise), ...globPatterns, ...valuesOf(parsed, "-f --file")];
}

/** Whether a name, or a glob such as `*.ts` or `*.{js,jsx}`, matches only source files. */
export const isForSource = ({ text }: Pick<Word, "text">) =>
  (/\.\{?([\w,]+)\}?$/.exec(text)?.[1]?.split(",") ?? [""]).every((ending) => SOURCE_EXTENSIONS.includes(ending));

/** Whether `--include` keeps grep to source files. After an `--exclude`, it would also search those that match neither. */
function includesOnlySource(parsed: Arguments): boolean {
  const globs = valuesOf(parsed, "--include");
  return globs.length > 0 && globs.every(isForSource) && !has(parsed, "--exclude --exclude-from");
}

export const grep: Classifier = (args) => {
  const readings = [GREP, BSD_GREP].map((known) => parseArguments(args, known));
  if (readings.some(({ unknown }) => unknown)) return EXECUTE;
  const recursive = readings.some((parsed) =>
    has(parsed, "-r -R -d --recursive --dereference-recursive --directories"),
  );
  const files = readings.flatMap((parsed) => searched(parsed, recursive ? CURRENT_FOLDER : []));
  if (!recursive) return read(files);
  return { ...read(files), searches: readings.every(includesOnlySource) ? "source" : "everything" };
};

/**
 * Whether ripgrep may search hidden or ignored files. It searches any file that `--glob` or `--type` selects, even a
 * hidden one, so only globs for source files count as safe.
 */
function reachesHidden(parsed: Arguments): boolean {
  const globs = valuesOf(parsed, "-g --glob --iglob").filter(({ text }) => !text.startsWith("!"));
  return (
    has(parsed, "-. -u -L --hidden --no-ignore --no-ignore-vcs --unrestricted --follow") ||
    !globs.every(isForSource) ||
    valuesOf(parsed, "-t --type").some(({ text }) => /^=?(all|sh)$/.test(text))
  );
}

function searchedByRipgrep(parsed: Arguments): NonNullable<Classification["searches"]> {
  if (reachesHidden(parsed)) return "everything";
  return has(parsed, "-g --glob --iglob -t --type") ? "unignored" : "visible";
}

export const rg: Classifier = (args) => {
  const parsed = parseAllowed(args, RG);
  if (!parsed) return EXECUTE;
  if (has(parsed, "--files --type-list")) return read();
  // ripgrep reads `-f=x` as `-f x`.
  const operands = searched(parsed, CURRENT_FOLDER).map((word) => ({ ...word, text: word.text.replace(/^=/, "") }));
  return { ...read(operands), searches: searchedByRipgrep(parsed) };
};

export function gitGrep(args: Word[]): Classification {
  const parsed = parseAllowed(args, GIT_GREP);
  if (!parsed) return EXECUTE;
  const includesUntracked = has(parsed, "--no-index --untracked");
  // Parentheses group patterns. Taken for files, they would hide that the whole folder is searched.
  const positionals = parsed.positionals.filter(({ text }) => text !== "(" && text !== ")");
  const files = searched({ ...parsed, positionals }, CURRENT_FOLDER);
  return { ...read(files), searches: includesUntracked ? "everything" : "unignored" };
}
