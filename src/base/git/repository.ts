import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { ToolError } from "../errors.js";
import type { Checkout } from "../files/paths.js";
import { branchOf, defaultWorktree, isBare, mainCheckoutOf } from "./main-checkout.js";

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

function gitFoldersAt(dir: string): NonNullable<Repository["git"]> {
  const pointer = join(dir, "commondir");
  return {
    dir,
    commonDir: existsSync(pointer) ? realpathSync(resolve(dir, readFileSync(pointer, "utf8").trim())) : dir,
  };
}

/** Finds the nearest folder with a `.git`, from `cwd` upwards. It reads git's files, since running git would slow start-up. */
export function locateCheckout(cwd: string): Omit<Repository, "main"> {
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) {
    throw new ToolError("NOT_FOUND", `${cwd} is not a folder.`, { next: "Start toolcrib in a folder that exists." });
  }
  const start = realpathSync.native(cwd);
  for (let folder = start; ; folder = dirname(folder)) {
    const dir = gitDirOf(folder);
    if (dir) return { root: folder, git: gitFoldersAt(dir) };
    if (dirname(folder) === folder) return { root: start };
  }
}

/** A bare repository has no files of its own, and so no settings. The worktree of its default branch stands in for it. */
function inPlaceOfBare(commonDir: string): Repository {
  const main = defaultWorktree(commonDir);
  if (main) return { ...locateCheckout(main), main };
  const branch = branchOf(commonDir) ?? "main";
  const message = `${commonDir} is a bare repository, and no worktree has ${branch}, which the settings are read from.`;
  throw new ToolError("CONFIG_ERROR", message, {
    next: `Ask the user to start in a worktree, or to run: git worktree add ${branch} ${branch}`,
  });
}

/** Finds the repository that contains `cwd`, and its main checkout. */
export function locateRepository(cwd: string): Repository {
  const { root, git } = locateCheckout(cwd);
  if (!git) return existsSync(join(root, "HEAD")) && isBare(root) ? inPlaceOfBare(root) : { root, main: root };
  if (git.dir !== git.commonDir) return { root, main: mainCheckoutOf(git) ?? root, git };
  return isBare(git.dir) ? inPlaceOfBare(git.dir) : { root, main: root, git };
}

export const sharedStateFolder = (git: { commonDir: string }): string => join(git.commonDir, "toolcrib");

/** Describes the checkout at `root`, which may not exist. */
export function checkoutAt(root: string, stateFolder: string): Checkout {
  const dir = gitDirOf(root);
  const git = dir && gitFoldersAt(dir);
  return { root, gitDirs: git ? [git.dir, git.commonDir] : [], stateFolder };
}
