import type { Effect } from "../effects.js";

/** A word that may name a file. */
export interface Operand {
  /** The word without its quotes. A leading `~/` is not expanded. */
  text: string;
  /** True if the shell will expand the word, because it has an unquoted `*`, `?`, `[` or `{a,b}`. */
  glob: boolean;
}

/** One program that a command line runs. */
export interface CommandPart {
  /** The program and its arguments, without quotes or wrappers such as `timeout 5`. `$VAR` stays as written. */
  words: string[];
  /** True if `words` alone determine what runs. Only then may an `allow` rule match them. */
  plain: boolean;
  /** Other spellings for `ask` and `deny` rules to match, such as `git push` for `/usr/bin/git -C a push`. */
  spellings: string[][];
  effect: Effect;
  /** The folders that the program may run in after any `cd` or `git -C`, relative to where the command line starts. */
  folders: string[];
  /** The files whose content the program may print or use. Empty for a program that shows only names, such as `ls`. */
  operands: Operand[];
  /** The files that the program's redirections write to. */
  writes: Operand[];
  /**
   * Set if the program searches the folders in `operands`: every file, those that git does not ignore, those that are neither
   * ignored nor hidden, or only source files.
   */
  searches?: "everything" | "unignored" | "visible" | "source";
  /** Set for a read that needs the network, such as `gh pr view`. */
  network?: true;
  /** Set if the program cannot work in the sandbox, as it writes to `.git` (`git commit`) or acts on a service. */
  outside?: true | undefined;
  /** Set for a git command that changes only its checkout's own files, index, branch or stash. A task's sandbox allows it. */
  staysInCheckout?: true;
  /** Set for a git command that changes what all checkouts share, as `git config a b` and `git branch -f a` do. */
  changesShared?: "settings" | "branch";
}

export interface CommandLine {
  /** Every program that the line runs, including those inside substitutions, `sh -c`, `xargs` and `find -exec`. */
  parts: CommandPart[];
  /** What the line does besides running its parts. Each completes "a command that …", as in "redirects into a file". */
  doubts: string[];
  /** True if what runs cannot be known, for example because the line does not parse or computes a program's name. */
  opaque: boolean;
}

/** For each program, the leading arguments (such as `pr view`) that a trusted repository declares to be read-only. */
export type DeclaredReads = Map<string, string[][]>;
