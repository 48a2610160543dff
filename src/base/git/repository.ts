import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { ToolError } from "../errors.js";

export interface Repository {
  /** The checkout that holds the starting folder; outside git, that folder itself. A real path, like the rest. */
  root: string;
  /** The main checkout, which settings and rules are read from. It differs from `root` inside a worktree. */
  main: string;
  /** The git folder of `root`, and the one that all worktrees share. Absent outside git. */
  git?: { dir: string; commonDir: string };
}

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
  // The worktrees of a bare repository have no main checkout, so each is its own.
  const main = basename(commonDir) === ".git" ? dirname(commonDir) : root;
  return { root, main, git: { dir, commonDir } };
}

/** Finds the repository around `cwd` from git's own files: running git would cost more than the rest of start-up. */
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
