import { type Classification, possibleFiles, read } from "./classification.js";
import { gitGrep } from "./grep.js";
import { grammar, has, list, mentions, parseAllowed } from "./options.js";
import { mayBecomeOption, type Word } from "./word.js";

/** Classifies the arguments of one git subcommand. Returns undefined if they do not make it a read. */
type ReadForm = (args: Word[]) => Classification | undefined;

/** Options that make a read-only subcommand write a file or run another program. */
const SIDE_EFFECT_OPTIONS = "--output --ext-diff --textconv --filters --show-signature --remerge-diff --help";
/**
 * `--text` and `--filter=` are real, harmless options, although they look like short forms of `--textconv` and
 * `--filters`.
 */
const HARMLESS_LOOKALIKES = /^--(text$|filter=)/;
/** Option values that have side effects too, such as the format `%G?`, which runs gpg to check a signature. */
const SIDE_EFFECT_VALUES = /%G|%\(\*?signature|^(--diff-merges=)?remerge$|^--diff-merges=r$/;

const FILTERS = `
  -l -i --list --ignore-case --contains= --no-contains= --merged= --no-merged= --points-at= --sort= --format=
  --color --no-color --column --no-column`;
const BRANCH = grammar(`${FILTERS} -a -r -v --all --remotes --verbose --show-current --abbrev --no-abbrev`);
const TAG = grammar(`${FILTERS} -n?`);

function hasNoSideEffects(args: Word[]): boolean {
  // `--` ends the options unless it is an option's value, as in `-S --`. Too many options take a value to list them, so
  // assume that an option does unless it is known not to.
  const end = args.findIndex(({ text }, index) => text === "--" && !mayTakeValue(args[index - 1]?.text ?? ""));
  const options = (end < 0 ? args : args.slice(0, end)).filter(({ text }) => !HARMLESS_LOOKALIKES.test(text));
  return (
    !mentions(options, SIDE_EFFECT_OPTIONS) &&
    !options.some((word) => mayBecomeOption(word) || SIDE_EFFECT_VALUES.test(word.text))
  );
}

function mayTakeValue(text: string): boolean {
  return /^-[^=]*$/.test(text) && !/^(-p|-\d+|--(oneline|stat|cached|staged|name-only|name-status))$/.test(text);
}

/**
 * Adds the paths inside words such as `REV:path`, `:0:path`, `:(top)path` and `-L1,5:path`. A quoted glob counts as a
 * glob, because git expands it itself.
 */
export function gitFiles(words: Word[]): Word[] {
  return words.flatMap((word) => {
    const paths = [word.text.replace(/^[^:]*:(\([^)]*\))?/, ""), word.text.slice(word.text.lastIndexOf(":") + 1)];
    const spellings = [...new Set([word.text, ...paths])].filter(Boolean);
    return spellings.map((text) => ({ ...word, text, glob: word.glob || /[*?[]/.test(text) }));
  });
}

const names: ReadForm = (args) => (hasNoSideEffects(args) ? read() : undefined);
const content: ReadForm = (args) => (hasNoSideEffects(args) ? read(gitFiles(possibleFiles(args))) : undefined);

/** Given a path outside the repository, `git diff` compares folders like `diff -r`, including untracked files. */
const diff: ReadForm = (args) => {
  const classification = content(args);
  const anywhere = args.some(({ text }) => /^(--no-index$|[/~]|\.\.(\/|$))/.test(text));
  return classification && anywhere ? { ...classification, searches: "everything" } : classification;
};

/** For `git cat-file`, `--text` and `--filter` really are short for `--textconv` and `--filters`. */
const catFile: ReadForm = (args) => (mentions(args, SIDE_EFFECT_OPTIONS) ? undefined : content(args));

const grep: ReadForm = (args) => {
  const classification = gitGrep(args);
  return classification.operands && { ...classification, operands: gitFiles(classification.operands) };
};

/**
 * For `git branch` and `git tag`: a name creates a branch or tag, unless an option such as `--list` makes it a pattern.
 */
function listing(known: typeof BRANCH): ReadForm {
  return (args) => {
    const parsed = parseAllowed(args, known);
    if (!parsed) return undefined;
    const lists = has(parsed, "-l --list --contains --no-contains --merged --no-merged --points-at");
    return lists || parsed.positionals.length === 0 ? names(args) : undefined;
  };
}

/** Chooses a form by the first argument, as in `git stash list`. The key "" matches when there are no arguments. */
function verbs(forms: Record<string, ReadForm>): ReadForm {
  const table = new Map(Object.entries(forms));
  return ([verb, ...rest]) => table.get(verb?.text ?? "")?.(rest);
}

const noArguments: ReadForm = (args) => (args.length === 0 ? read() : undefined);

const reflog: ReadForm = (args) => {
  const shows = /^(show$|HEAD$|-)/.test(args[0]?.text ?? "show");
  return shows && !args.some(({ text }) => /^(expire|delete|drop|write)$/.test(text)) ? content(args) : undefined;
};

const symbolicRef: ReadForm = (args) => {
  const refs = parseAllowed(args, grammar("-q --quiet --short"))?.positionals;
  return refs?.length === 1 && !refs[0]?.glob ? read() : undefined;
};

const SHOW_NAMES = list(`
  status rev-parse ls-files ls-tree describe merge-base name-rev show-ref show-branch for-each-ref check-ignore
  check-attr count-objects cherry version`);
const SHOW_CONTENT = list(`
  log show whatchanged shortlog rev-list blame annotate diff-tree diff-index diff-files range-diff`);

export const GIT_READS = new Map<string, ReadForm>([
  ...SHOW_NAMES.map((name): [string, ReadForm] => [name, names]),
  ...SHOW_CONTENT.map((name): [string, ReadForm] => [name, content]),
  ["diff", diff],
  ["cat-file", catFile],
  ["grep", grep],
  ["branch", listing(BRANCH)],
  ["tag", listing(TAG)],
  ["reflog", reflog],
  ["symbolic-ref", symbolicRef],
  ["remote", verbs({ "": noArguments, "-v": noArguments, "--verbose": noArguments, "get-url": names })],
  ["stash", verbs({ list: content, show: content })],
  ["worktree", verbs({ list: names })],
  ["submodule", verbs({ status: names })],
  ["notes", verbs({ list: names, show: names })],
]);
