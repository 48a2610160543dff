import { resolve } from "node:path";
import { ToolError } from "../errors.js";
import { clip } from "../text.js";
import type { Git } from "./git.js";
import { gitDirOf, locateRepository } from "./repository.js";

/** The arguments of a `git fetch` that gets only the named refs: no tags, no submodules and no FETCH_HEAD. */
export const FETCH = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];

export async function isAncestor(git: Git, ancestor: string, commit: string): Promise<boolean> {
  return ancestor === commit || (await git.attempt(["merge-base", "--is-ancestor", ancestor, commit])).exitCode === 0;
}

export async function checkBranchName(git: Git, name: string, reserved: string[] = []): Promise<void> {
  const mayFit = !name.startsWith("-") && !reserved.includes(name);
  if (mayFit && (await git.attempt(["check-ref-format", `refs/heads/${name}`])).exitCode === 0) return;
  throw new ToolError("VALIDATION_ERROR", `"${clip(name, 100)}" cannot be a branch's name.`, {
    next: "Use letters, digits and dashes.",
  });
}

export interface Worktree {
  path: string;
  /** Undefined on a detached HEAD. */
  branch: string | undefined;
}

/** The checkout that the shared git folder belongs to, if that is known. */
function trueMainCheckout({ root }: Git): string | undefined {
  const { main, git } = locateRepository(root);
  return gitDirOf(main) === git?.commonDir ? main : undefined;
}

/** Lists the repository's worktrees, starting with the main checkout. */
export async function registeredWorktrees(git: Git): Promise<Worktree[]> {
  return (await git.output(["worktree", "list", "--porcelain"])).split("\n\n").flatMap((entry, index) => {
    const [, listed] = /^worktree (.+)/.exec(entry) ?? [];
    // Where the git folder is not inside the main checkout, as in a submodule, git lists that folder instead.
    const isGitFolder = index === 0 && listed && !/^bare$/m.test(entry) && !gitDirOf(listed);
    const path = isGitFolder ? (trueMainCheckout(git) ?? listed) : listed;
    return path ? { path: resolve(path), branch: /^branch refs\/heads\/(.+)/m.exec(entry)?.[1] } : [];
  });
}
