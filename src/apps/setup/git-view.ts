import { existsSync } from "node:fs";
import { join } from "node:path";
import { entryAt } from "../../base/files/paths.js";
import { registeredWorktrees } from "../../base/git/branches.js";
import { gitIn } from "../../base/git/git.js";
import type { Repository } from "../../base/git/repository.js";

/** How git sees the files that `init` may write. */
export interface GitView {
  /** Files whose changes would show in `git status` even if `info/exclude` listed them. Complete only for `--local`. */
  visible: Set<string>;
  /** Files that a `.gitignore` keeps from being committed. */
  ignored: Set<string>;
  /**
   * Whether another worktree has this file. Worktrees share `info/exclude`, so that worktree may need the file's line.
   */
  inOtherWorktree(file: string): boolean;
}

export async function gitView({ root, git: isGit }: Repository, files: string[], local: boolean): Promise<GitView> {
  const view: GitView = { visible: new Set(), ignored: new Set(), inOtherWorktree: () => false };
  if (!isGit) return view;
  const git = gitIn(root);
  // Skip paths that go through a symbolic link, because one such path makes `git check-ignore` fail for all paths.
  const direct = files.filter((file) =>
    file.split("/").every((_name, index, names) => !entryAt(join(root, ...names.slice(0, index)))?.isSymbolicLink()),
  );
  const [tracked, worktrees, rules] = await Promise.all([
    local ? git.output(["ls-files", "-z"]) : "",
    registeredWorktrees(git),
    git.attempt(["check-ignore", "--verbose", "-z", "--stdin"], { stdin: direct.join("\0") }),
  ]);
  view.visible = new Set(tracked.split("\0"));
  for (const [, source = "", pattern = "", file = ""] of rules.stdout.text.matchAll(
    /([^\0]*)\0[^\0]*\0([^\0]*)\0([^\0]*)\0/g,
  )) {
    // A `!` pattern in .gitignore overrides info/exclude, so `--local` cannot hide such a file.
    if (source.endsWith(".gitignore")) (pattern.startsWith("!") ? view.visible : view.ignored).add(file);
  }
  const others = worktrees.map(({ path }) => path).filter((path) => path !== root);
  return { ...view, inOtherWorktree: (file) => others.some((path) => existsSync(join(path, file))) };
}
