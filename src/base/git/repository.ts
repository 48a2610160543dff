import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { ToolError } from "../errors.js";
import type { Checkout } from "../files/paths.js";

export interface Repository {
  /** The real path of the checkout that contains the starting folder. Outside git, the starting folder itself. */
  root: string;
  /**
   * The real path of the main checkout, which settings and rules are read from. In a worktree it differs from `root`.
   */
  main: string;
  /**
   * The real paths of this checkout's git folder, and of the git folder that all worktrees share. Absent outside git.
   */
  git?: { dir: string; commonDir: string };
}

/**
 * Returns the git folder of `folder` if that is the root of a checkout. In a worktree, `.git` is a file that names it.
 */
export function gitDirOf(folder: string): string | undefined {
  const dotGit = join(folder, ".git");
  const stats = statSync(dotGit, { throwIfNoEntry: false });
  if (!stats) return undefined;
  const target = stats.isFile() ? /^gitdir: (.+)$/m.exec(readFileSync(dotGit, "utf8"))?.[1] : dotGit;
  return target && existsSync(resolve(folder, target, "HEAD")) ? realpathSync(resolve(folder, target)) : undefined;
}

function repositoryAt(root: string, dir: string): Repository {
  const pointer = join(dir, "commondir");
  if (!existsSync(pointer)) return { root, main: root, git: { dir, commonDir: dir } };
  const commonDir = realpathSync(resolve(dir, readFileSync(pointer, "utf8").trim()));
  // A bare repository has no main checkout, so each of its worktrees counts as its own main checkout.
  const main = basename(commonDir) === ".git" ? dirname(commonDir) : root;
  return { root, main, git: { dir, commonDir } };
}

/**
 * Finds the repository that contains `cwd` by reading git's files. Running git would take longer than the rest of
 * start-up.
 */
export function locateRepository(cwd: string): Repository {
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) {
    throw new ToolError("NOT_FOUND", `${cwd} is not a folder.`, { next: "Start toolcrib in a folder that exists." });
  }
  const start = realpathSync.native(cwd);
  for (let folder = start; ; folder = dirname(folder)) {
    const dir = gitDirOf(folder);
    if (dir) return repositoryAt(folder, dir);
    if (dirname(folder) === folder) return { root: start, main: start };
  }
}

export const sharedStateFolder = (git: { commonDir: string }): string => join(git.commonDir, "toolcrib");

/** Describes the checkout at `root`, which may not exist. */
export function checkoutAt(root: string, stateFolder: string): Checkout {
  const dir = gitDirOf(root);
  const git = dir && repositoryAt(root, dir).git;
  return { root, gitDirs: git ? [git.dir, git.commonDir] : [], stateFolder };
}
