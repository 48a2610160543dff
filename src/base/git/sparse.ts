import { existsSync } from "node:fs";
import { type Git, gitFile, LITERAL, NO_HOOKS, PATHS_ONLY, pathsIn } from "./git.js";
import { gitVersion, isAtLeast } from "./version.js";

/** The file that lists what a sparse checkout holds. */
export const sparsePatternsFile = (git: Git): string => gitFile(git, "info/sparse-checkout");

export const mayBeSparse = (git: Git): boolean => existsSync(sparsePatternsFile(git));

/** The start of a `git add` that also takes files outside a sparse checkout's cone. Before 2.34, git did so unasked. */
export async function addCommand(git: Git): Promise<string[]> {
  return mayBeSparse(git) && isAtLeast(await gitVersion(git), "2.34") ? ["add", "--sparse"] : ["add"];
}

/** Writes out the files that have changed since `base`, and that git has taken off the disk for being outside the cone. */
export async function restoreOutsideCone(git: Git, base: string): Promise<void> {
  const changed = new Set(pathsIn(await git.output(["diff-tree", "-r", ...PATHS_ONLY, base, "HEAD"])));
  // Each entry starts with a letter and a space. "S" is a file that the sparse checkout skips.
  const skipped = pathsIn(await git.output(["ls-files", "-z", "-t"])).flatMap((entry) =>
    entry.startsWith("S ") && changed.has(entry.slice(2)) ? entry.slice(2) : [],
  );
  const stdin = skipped.flatMap((path) => (existsSync(`${git.root}/${path}`) ? [] : LITERAL + path)).join("\0");
  const restore = ["restore", "--ignore-skip-worktree-bits", "--pathspec-from-file=-", "--pathspec-file-nul"];
  // A sparse index has one entry for a whole folder outside the cone, so no file in there could be named.
  if (stdin) await git.output(["-c", NO_HOOKS, "-c", "index.sparse=false", ...restore], { stdin });
}
