import {
  type Classification,
  type Classifier,
  DESTRUCTIVE,
  EXECUTE,
  OUTSIDE,
  PUBLISH,
  possibleFiles,
  UNFAMILIAR,
} from "./classification.js";
import { readOwnGitCommand } from "./git-own.js";
import { GIT_READS, gitFiles } from "./git-reads.js";
import { grammar, has, isOption, list, mentions, parseArguments, valuesOf } from "./options.js";
import { texts, type Word } from "./word.js";

/** Global options that can make any subcommand run another program, or use another repository's settings. */
const REDIRECTING = "-c --config-env --git-dir --work-tree --namespace --attr-source";
const GLOBAL = grammar(`
  -C= -P --no-pager --no-optional-locks --literal-pathspecs --no-replace-objects ${list(REDIRECTING).join("= ")}=`);

/** Subcommands that write to `.git` or use the network (unless used as a read), and so cannot work in the sandbox. */
const NEEDS_OUTSIDE = list(`
  add am bisect branch checkout cherry-pick clone commit commit-tree fetch filter-branch gc init lfs ls-remote
  maintenance merge mv notes pack-refs prune pull read-tree rebase reflog remote repack replace rerere reset restore
  revert rm sparse-checkout stage stash submodule subtree switch symbolic-ref tag update-index update-ref worktree
  write-tree`);

const firstIs = (args: Word[], verbs: string) => list(verbs).includes(args.find((word) => !isOption(word))?.text ?? "");

/**
 * Whether `git checkout` would discard changes. A single name is assumed to be a branch unless it looks like a path,
 * because only the file system could tell.
 */
function checkoutDiscards(args: Word[]): boolean {
  const parsed = parseArguments(args, grammar("-b= -B= --orphan= --conflict="));
  const paths = args.slice(0, -1).some(({ text }) => text === "--") || parsed.positionals.length > 1;
  const pathLike = parsed.positionals.some(({ text }) => /^[.:/]|[*?]|\/$|\.[a-z]{2,4}$/i.test(text));
  const forced = has(parsed, "-f -p") || mentions(args, "--force --patch --ours --theirs --pathspec-from-file");
  return forced || paths || (pathLike && !has(parsed, "-b -B --orphan"));
}

/** For each subcommand, a test of whether its arguments would destroy something permanently. */
const DISCARDS = new Map(
  Object.entries<(args: Word[]) => boolean>({
    push: (args) =>
      mentions(args, "-f -d --force-with-lease --delete --mirror --prune") ||
      args.some(({ text }) => /^(\+|:.)/.test(text)),
    reset: (args) => mentions(args, "--hard"),
    clean: (args) => !has(parseArguments(args, grammar("-e= --exclude=")), "-n --dry-run"),
    checkout: checkoutDiscards,
    switch: (args) =>
      has(parseArguments(args, grammar("-c= -C=")), "-f") || mentions(args, "--force --discard-changes"),
    restore: (args) =>
      !has(parseArguments(args, grammar("-s= --source=")), "-S --staged") || mentions(args, "-W --worktree"),
    stash: (args) => firstIs(args, "drop clear"),
    branch: (args) => mentions(args, "-D") || (mentions(args, "-d --delete") && mentions(args, "-f --force")),
    worktree: (args) => firstIs(args, "remove") && mentions(args, "-f --force"),
    reflog: (args) => firstIs(args, "expire delete drop"),
  }),
);

/** A refspec such as `main:main` writes to a branch. The first argument, the remote, may have a colon too. */
const fetchesIntoBranch = (args: Word[]) =>
  args
    .filter((word) => !isOption(word))
    .slice(1)
    .some(({ text }) => /:(?!refs\/(remotes|tags)\/)./.test(text));

/** For each subcommand, a test of whether its arguments would set a branch other than the current one to a commit. */
const MOVES_BRANCH = new Map(
  Object.entries<(args: Word[]) => boolean>({
    "update-ref": () => true,
    branch: (args) => mentions(args, "-f -M -C --force"),
    checkout: (args) => mentions(args, "-B"),
    switch: (args) => mentions(args, "-C --force-create"),
    fetch: fetchesIntoBranch,
    pull: fetchesIntoBranch,
  }),
);

function classifyConfig(args: Word[]): Classification {
  const parsed = parseArguments(args, grammar("-f= -t= --file= --blob= --type= --default= --comment="));
  const shows = mentions(args, "-l --list --get-all --get-regexp --get-urlmatch") || firstIs(args, "get list");
  const edits =
    mentions(args, "-e --edit --unset-all --remove-section") || firstIs(args, "edit") || parsed.positionals.length > 1;
  if (shows || !edits) return EXECUTE;
  // A file that is named is judged as any other.
  return has(parsed, "-f --file") ? OUTSIDE : { ...OUTSIDE, changesShared: "settings" };
}

function classifySubcommand(name: string, args: Word[]): Classification {
  const asRead = GIT_READS.get(name)?.(args);
  if (asRead) return asRead;
  if (DISCARDS.get(name)?.(args)) return DESTRUCTIVE;
  if (name === "push" || name === "send-email" || name === "send-pack") return PUBLISH;
  if (name === "config") return classifyConfig(args);
  if (name === "remote" && firstIs(args, "set-url")) return { ...OUTSIDE, changesShared: "settings" };
  if (MOVES_BRANCH.get(name)?.(args)) return { ...OUTSIDE, changesShared: "branch" };
  if (name === "apply") return mentions(args, "-3 --3way --index --cached") ? OUTSIDE : EXECUTE;
  if (NEEDS_OUTSIDE.includes(name)) return OUTSIDE;
  return GIT_READS.has(name) ? EXECUTE : UNFAMILIAR;
}

export const git: Classifier = (args) => {
  const global = parseArguments(args, GLOBAL, true);
  const [name, ...rest] = global.positionals;
  const classification = classifySubcommand(name?.text ?? "", rest);
  const redirected = global.unknown || global.hasUnsafeGlob || has(global, REDIRECTING);
  const place = { canonical: texts(global.positionals), chdirs: valuesOf(global, "-C") };
  if (classification.effect === "read" && !redirected) return { ...classification, ...place };
  const operands = gitFiles(possibleFiles(args.filter((word) => word !== name)));
  // `git clean` writes nothing of git's, so it needs no broker.
  const staysInCheckout =
    name?.text === "clean" ? !redirected : /^(write|fetch)$/.test(readOwnGitCommand(args)?.needs ?? "");
  return {
    ...(classification.effect === "read" ? EXECUTE : classification),
    ...place,
    operands,
    ...(staysInCheckout && { staysInCheckout }),
  };
};
