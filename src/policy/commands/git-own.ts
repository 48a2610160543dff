// The git commands that can change nothing but one checkout's own files, index and branch. Policy lets a task run them without
// asking, and the git broker runs them for the sandbox. Both read a command here, so they cannot disagree.

import { possibleFiles } from "./classification.js";
import { GIT_READS } from "./git-reads.js";
import { type Arguments, grammar, has, list, mentions, parseArguments, valuesOf } from "./options.js";
import { texts, type Word } from "./word.js";

export interface OwnGitCommand {
  name: string;
  args: string[];
  needs: "read" | "write" | "fetch" | "push";
  /** What comes before the subcommand: the folders of `-C`, the settings of `-c`, and other flags. */
  folders: string[];
  settings: string[];
  flags: string[];
  editors: { message: string | undefined; sequence: string | undefined };
  /** The arguments that may end in the name of a file, and those that end in a shell command. */
  files: { index: number; path: string }[];
  scripts: { index: number; script: string }[];
  readsStdin: boolean;
  /** What the command checks out, if that may be a branch. */
  switchesTo?: string | undefined;
  /** What the command fetches from. It must be one of the repository's remotes. */
  remote?: string | undefined;
}

const GLOBAL = grammar("-C= -c= -P --no-pager --no-optional-locks --literal-pathspecs");
const SAFE_SETTINGS =
  /^(user\.(name|email)|(core|sequence)\.editor|commit\.gpgsign|core\.(quotepath|autocrlf|pager|longpaths)|(color|advice|rebase|rerere)\.\w+|merge\.(conflictstyle|ff)|submodule\.recurse|diff\.(renames|noprefix|ignoresubmodules))(=|$)/i;

/** The subcommands whose options are all safe, except those that are listed. */
const UNSAFE_OPTIONS = new Map(
  Object.entries({
    ...Object.fromEntries(
      list(
        "add stage rm mv restore reset commit cherry-pick revert merge am read-tree write-tree commit-tree update-index hash-object rerere",
      ).map((name) => [name, ""]),
    ),
    apply: "--unsafe-paths --build-fake-ancestor",
    "checkout-index": "--prefix",
    "update-index": "--fsmonitor",
    "read-tree": "--index-output",
    "hash-object": "--stdin-paths --literally",
    checkout: "-b -B -t --orphan --track --guess --ignore-other-worktrees",
    switch: "-c -C -t --create --force-create --orphan --track --guess --ignore-other-worktrees",
    stash: "--output --ext-diff --textconv",
  }),
);
const REBASE = grammar(`
  -i -q -v -f -m -r? -k -n -S? -x= -X= --exec= --onto= --strategy-option= --interactive --quiet --verbose --continue --abort --skip
  --quit --edit-todo --show-current-patch --root --keep-base --fork-point --no-fork-point --autosquash --no-autosquash --autostash
  --no-autostash --rebase-merges --keep-empty --no-keep-empty --empty= --force-rebase --no-ff --merge --apply --no-verify --verify
  --signoff --gpg-sign --no-gpg-sign --stat --no-stat --committer-date-is-author-date --reset-author-date --ignore-date
  --reapply-cherry-picks --no-reapply-cherry-picks --no-update-refs --ignore-whitespace --rerere-autoupdate`);
const FETCH = grammar(
  "-q -v -p -r -n -t --quiet --verbose --all --prune --tags --unshallow --no-tags --rebase --no-rebase --ff --ff-only --no-ff --no-edit --autostash",
);
const LFS: Record<string, OwnGitCommand["needs"] | undefined> = {
  ...Object.fromEntries(list("ls-files status version").map((verb) => [verb, "read"])),
  ...Object.fromEntries(
    list("checkout track untrack post-checkout post-commit post-merge").map((verb) => [verb, "write"]),
  ),
  pull: "fetch",
  "pre-push": "push",
};

type Details = Pick<OwnGitCommand, "needs"> & Partial<OwnGitCommand>;

function rebase(args: Word[], parsed: Arguments): Details {
  const scripts = texts(valuesOf(parsed, "-x --exec")).flatMap((script) =>
    args.flatMap(({ text }, index) =>
      text === script || (/^-/.test(text) && text.endsWith(script)) ? { index, script } : [],
    ),
  );
  return { needs: "write", scripts, switchesTo: parsed.positionals[has(parsed, "--root") ? 0 : 1]?.text };
}

/** The branch that `git checkout` or `git switch` would go to. With paths, or with `--detach`, there is none. */
function switchTarget(args: Word[]): string | undefined {
  const parsed = parseArguments(args, grammar("--conflict= --pathspec-from-file="));
  return parsed.positionals.length === 1 && args.at(-2)?.text !== "--" && !has(parsed, "-d --detach")
    ? parsed.positionals[0]?.text
    : undefined;
}

function detailsOf(name: string, args: Word[]): Details | undefined {
  const [verb = ""] = texts(args);
  const asRead = GIT_READS.get(name)?.(args);
  // A search is left to the sandbox, which hides secret files from it.
  if (asRead) return asRead.searches ? undefined : { needs: "read" };
  if (name === "lfs") {
    const needs = Object.hasOwn(LFS, verb) ? LFS[verb] : undefined;
    const remote =
      verb === "pull"
        ? parseArguments(args.slice(1), grammar("-I= -X= --include= --exclude=")).positionals[0]?.text
        : undefined;
    return needs && { needs, remote, readsStdin: needs === "push" };
  }
  if (name === "bisect")
    return /^(start|good|bad|new|old|skip|reset|log|terms)$/.test(verb) ? { needs: "write" } : undefined;
  if (name === "rebase" || name === "fetch" || name === "pull") {
    const parsed = parseArguments(args, name === "rebase" ? REBASE : FETCH);
    if (parsed.unknown) return undefined;
    if (name === "rebase") return rebase(args, parsed);
    return parsed.positionals.some(({ text }) => text.includes(":"))
      ? undefined
      : { needs: "fetch", remote: parsed.positionals[0]?.text };
  }
  const unsafe = UNSAFE_OPTIONS.get(name);
  if (
    unsafe === undefined ||
    mentions(
      args.filter(({ text }) => !/^--(t|te|tex|text|index|stdin)$/.test(text)),
      `${unsafe} --help`,
    ) ||
    (name === "stash" && verb === "branch")
  )
    return undefined;
  return { needs: "write", switchesTo: name === "checkout" || name === "switch" ? switchTarget(args) : undefined };
}

/** Whether git would read its input. It must not be given any otherwise, or it would take that of a loop around it. */
function readsStdin(name: string, args: Word[]): boolean {
  const takesPatch = /^(apply|am)$/.test(name) && args.every(({ text }) => text.startsWith("-"));
  const asks = /^(-F-|--.*=-|--stdin.*|--batch.*|--index-info|--patch|-p)$/;
  const isDash = ({ text }: Word) => text === "-" && !/^(checkout|switch|merge|rebase|cherry-pick)$/.test(name);
  const isAsked = ({ text }: Word) => asks.test(text) && !(/^(-p|--patch)$/.test(text) && GIT_READS.get(name)?.(args));
  return (
    takesPatch ||
    (name === "commit-tree" && !mentions(args, "-m -F")) ||
    args.some((word) => isDash(word) || isAsked(word))
  );
}

/** Reads the arguments of `git`. Undefined if the command could do more than change its checkout's own work. */
export function readOwnGitCommand(words: Word[]): OwnGitCommand | undefined {
  const global = parseArguments(words, GLOBAL, true);
  const [first, ...args] = global.positionals;
  const settings = texts(valuesOf(global, "-c"));
  const name = first?.text ?? "";
  const details =
    global.unknown || !settings.every((setting) => SAFE_SETTINGS.test(setting)) ? undefined : detailsOf(name, args);
  if (!details) return undefined;
  const editor = (key: string) =>
    settings.findLast((setting) => setting.toLowerCase().startsWith(`${key}.editor=`))?.replace(/^[^=]*=/, "");
  const isMessage = (index: number) =>
    /^(-[a-zA-Z]*m|--message)$/.test(args[index - 1]?.text ?? "") && /^(commit|merge|stash)$/.test(name);
  const files = args.flatMap((word, index) =>
    isMessage(index)
      ? []
      : [word, ...possibleFiles([word])]
          .filter(({ text }) => text.length < 1000 && !text.includes("\0"))
          .map(({ text }) => ({ index, path: text })),
  );
  return {
    name,
    args: texts(args),
    folders: texts(valuesOf(global, "-C")),
    settings,
    flags: global.options.flatMap((option) => (option.values.length === 0 ? option.name : [])),
    editors: { message: editor("core"), sequence: editor("sequence") },
    files,
    scripts: [],
    readsStdin: readsStdin(name, args),
    ...details,
  };
}
