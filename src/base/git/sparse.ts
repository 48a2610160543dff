import { existsSync } from "node:fs";
import { type Checkout, entryAt } from "../files/paths.js";
import { type Git, gitFile, LITERAL, NO_HOOKS, outputBytes, PATHS_ONLY, pathsIn } from "./git.js";
import { gitVersion, isAtLeast } from "./version.js";

const PATTERNS = "info/sparse-checkout";

/** The file that lists what a sparse checkout holds. */
export const sparsePatternsFile = (git: Git): string => gitFile(git, PATTERNS);

export const mayBeSparse = (git: Git): boolean => existsSync(sparsePatternsFile(git));

/** Like `mayBeSparse`, for the cost of one `stat`. */
export const checkoutMayBeSparse = ({ gitDirs: [own] }: Checkout): boolean =>
  own !== undefined && existsSync(`${own}/${PATTERNS}`);

/** The start of a `git add` that also takes files outside a sparse checkout's cone. Before 2.34, git did so unasked. */
export async function addCommand(git: Git): Promise<string[]> {
  return mayBeSparse(git) && isAtLeast(await gitVersion(git), "2.34") ? ["add", "--sparse"] : ["add"];
}

/** The tracked files that a sparse checkout leaves out. */
export async function skippedFiles(git: Git, pathspecs: string[] = []): Promise<string[]> {
  const listing = await outputBytes(git, ["ls-files", "-z", "-t", "--", ...pathspecs]);
  // Each entry starts with a letter and a space. "S" is a file that the sparse checkout skips.
  return pathsIn(listing?.toString() ?? "").flatMap((entry) => (entry.startsWith("S ") ? entry.slice(2) : []));
}

/** Writes out those of `paths` that are not on disk. `flags` are for `git restore`. */
async function restoreMissing(git: Git, paths: string[], flags: string[] = []): Promise<void> {
  const stdin = paths.flatMap((path) => (entryAt(`${git.root}/${path}`) ? [] : LITERAL + path)).join("\0");
  const restore = ["restore", ...flags, "--ignore-skip-worktree-bits", "--pathspec-from-file=-", "--pathspec-file-nul"];
  // A sparse index has one entry for a whole folder outside the cone, so no file in there could be named.
  if (stdin) await git.output(["-c", NO_HOOKS, "-c", "index.sparse=false", ...restore], { stdin });
}

/** Writes out the files that have changed since `base`, and that git has taken off the disk for being outside the cone. */
export async function restoreOutsideCone(git: Git, base: string): Promise<void> {
  const changed = new Set(pathsIn(await git.output(["diff-tree", "-r", ...PATHS_ONLY, base, "HEAD"])));
  await restoreMissing(
    git,
    (await skippedFiles(git)).filter((path) => changed.has(path)),
  );
}

/** Git takes even a conflicted file off the disk for being outside the cone. This writes it out as git merged it. */
export async function restoreConflicted(git: Git, conflicted: string[]): Promise<void> {
  const list = ["ls-tree", "-r", "-z", "--name-only", "AUTO_MERGE", "--", ...conflicted.map((path) => LITERAL + path)];
  await restoreMissing(git, pathsIn((await git.attempt(list)).stdout.text), ["--source=AUTO_MERGE"]);
}
