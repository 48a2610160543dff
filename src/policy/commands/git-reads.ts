import { type Classification, possibleFiles, read } from "./classification.js";
import { GIT_OPTIONS } from "./git-options.js";
import { gitGrep } from "./grep.js";
import { type Arguments, type Grammar, has, hasOptionAsValue, isOption, parseAllowed, valuesOf } from "./options.js";
import { mayBecomeOption, type Word } from "./word.js";

/** Classifies the arguments of one git subcommand. Returns undefined if they do not make it a read. */
type ReadForm = (args: Word[]) => Classification | undefined;

/** The values with which a harmless option runs a program: gpg to check a signature, or a merge driver. */
const RUNNING_VALUES = Object.entries({
  // A `+`, `-` or space may follow the `%` of any placeholder, as in `%+GG`.
  "--format --pretty --group": /%[-+ ]?G|%\(\*?signature/,
  "--sort": /signature/,
  "--diff-merges": /^r(emerge)?$/,
});

/** Parses the arguments. Returns undefined unless they only read. */
function parseRead(args: Word[], known: Grammar): Arguments | undefined {
  const parsed = parseAllowed(args, known);
  if (!parsed) return undefined;
  // Git parses in several passes, so a value, or even a word after `--`, can end up as an option. The subcommands with
  // `--sort` do not, and its key may start with a dash, as in `--sort -committerdate`.
  const sortKeys = new Set(valuesOf(parsed, "--sort"));
  const otherWords = args.filter((word) => !sortKeys.has(word));
  if (hasOptionAsValue(parsed, otherWords) || parsed.positionals.some(isOption)) return undefined;
  const runsProgram = RUNNING_VALUES.some(([options, pattern]) =>
    valuesOf(parsed, options).some(({ text, glob }) => glob || pattern.test(text)),
  );
  return runsProgram ? undefined : parsed;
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

/** For a subcommand that shows only names. */
function names(known: Grammar): ReadForm {
  return (args) => parseRead(args, known) && read();
}

/** For a subcommand that may show the content of the files that it is given. */
function content(known: Grammar): ReadForm {
  return (args) => parseRead(args, known) && read(gitFiles(possibleFiles(args)));
}

/** `git stash` drops a `--` before it passes its arguments on, so a glob after one can still become an option. */
function stashContent(known: Grammar): ReadForm {
  return (args) => (args.some(mayBecomeOption) ? undefined : content(known)(args));
}

/** Given a path outside the repository, `git diff` compares folders like `diff -r`, including untracked files. */
const diff: ReadForm = (args) => {
  const classification = content(GIT_OPTIONS.diff)(args);
  const anywhere = args.some(({ text }) => /^(--no-index$|[/~])|(^|\/)\.\.(\/|$)/.test(text));
  return classification && anywhere ? { ...classification, searches: "everything" } : classification;
};

const grep: ReadForm = (args) => {
  const classification = gitGrep(args);
  return classification.operands && { ...classification, operands: gitFiles(classification.operands) };
};

/**
 * For `git branch` and `git tag`: a name creates a branch or tag, unless an option such as `--list` makes it a pattern.
 */
function listing(known: Grammar): ReadForm {
  return (args) => {
    const parsed = parseRead(args, known);
    if (!parsed) return undefined;
    const lists = has(parsed, "-l --list --contains --no-contains --merged --no-merged --points-at");
    return lists || parsed.positionals.length === 0 ? read() : undefined;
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
  const changes = args.some(({ text }) => /^(expire|delete|drop|write)$/.test(text));
  return shows && !changes ? content(GIT_OPTIONS.log)(args) : undefined;
};

const symbolicRef: ReadForm = (args) => {
  const refs = parseAllowed(args, GIT_OPTIONS["symbolic-ref"])?.positionals;
  return refs?.length === 1 && !refs[0]?.glob ? read() : undefined;
};

const SHOW_NAMES = [
  "status",
  "rev-parse",
  "ls-files",
  "ls-tree",
  "describe",
  "merge-base",
  "name-rev",
  "show-ref",
  "show-branch",
  "for-each-ref",
  "check-ignore",
  "check-attr",
  "count-objects",
  "cherry",
  "version",
] as const;
const SHOW_CONTENT = [
  "log",
  "shortlog",
  "rev-list",
  "blame",
  "annotate",
  "diff-tree",
  "diff-index",
  "diff-files",
  "range-diff",
  "cat-file",
] as const;

export const GIT_READS = new Map<string, ReadForm>([
  ...SHOW_NAMES.map((name): [string, ReadForm] => [name, names(GIT_OPTIONS[name])]),
  ...SHOW_CONTENT.map((name): [string, ReadForm] => [name, content(GIT_OPTIONS[name])]),
  ["show", content(GIT_OPTIONS.log)],
  ["whatchanged", content(GIT_OPTIONS.log)],
  ["diff", diff],
  ["grep", grep],
  ["branch", listing(GIT_OPTIONS.branch)],
  ["tag", listing(GIT_OPTIONS.tag)],
  ["reflog", reflog],
  ["symbolic-ref", symbolicRef],
  [
    "remote",
    verbs({
      "": noArguments,
      "-v": noArguments,
      "--verbose": noArguments,
      "get-url": names(GIT_OPTIONS["remote get-url"]),
    }),
  ],
  ["stash", verbs({ list: stashContent(GIT_OPTIONS.log), show: stashContent(GIT_OPTIONS["stash show"]) })],
  ["worktree", verbs({ list: names(GIT_OPTIONS["worktree list"]) })],
  ["submodule", verbs({ status: names(GIT_OPTIONS["submodule status"]) })],
  ["notes", verbs({ list: names(GIT_OPTIONS.notes), show: names(GIT_OPTIONS.notes) })],
]);
