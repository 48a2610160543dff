import { join } from "node:path";
import { ToolError } from "../../base/errors.js";
import { entryAt } from "../../base/files/paths.js";
import { readSmallText } from "../../base/formats/small-text.js";
import { type Git, gitFile, LITERAL, PATHS_ONLY, pathsIn, untrackedFiles } from "../../base/git/git.js";
import { clip } from "../../base/text.js";

/** Git flags that list the paths which a diff or a commit adds or changes, but not those that it deletes. */
const WRITTEN = [...PATHS_ONLY, "--diff-filter=d"];
const PATHS_PER_COMMAND = 100;

/** What is in the way of writing `path`: an entry at `path` itself, or a file where a parent folder must go. */
function obstacleAt(root: string, path: string): string | undefined {
  const parts = path.split("/");
  for (let depth = 1; depth <= parts.length; depth++) {
    const leading = parts.slice(0, depth).join("/");
    const entry = entryAt(join(root, leading));
    if (!entry) return undefined;
    if (!entry.isDirectory()) return leading;
  }
  return path;
}

/** The untracked files, including ignored ones, that writing `paths` would overwrite. */
export async function untrackedAt(git: Git, paths: string[]): Promise<string[]> {
  const present = new Set([...new Set(paths)].flatMap((path) => obstacleAt(git.root, path) ?? []));
  if (present.size === 0) return [];
  const tracked = new Set(pathsIn(await git.output(["ls-files", "-z"])));
  const suspects = [...present].filter((path) => !tracked.has(path)).map((path) => LITERAL + path);
  const lists: string[][] = [];
  // A suspect may be a folder of tracked files, or a tracked name in another letter case, so ask git.
  while (suspects.length > 0) lists.push(await untrackedFiles(git, ["--", ...suspects.splice(0, PATHS_PER_COMMAND)]));
  return lists.flat();
}

/** Throws if untracked files would be lost. A rebase or a non-fast-forward merge silently overwrites ignored files. */
async function refuseUntracked(git: Git, lists: string[], operation: string, otherwise = ""): Promise<void> {
  const files = await untrackedAt(git, lists.flatMap(pathsIn));
  if (files.length === 0) return;
  throw new ToolError(
    "CONFLICT",
    `The ${operation} would write over files that git does not track here: ${clip(files.join(", "), 500)}.`,
    {
      next: `Move them out of the worktree, repeat the call, and bring back what is needed.${otherwise}`,
      data: { files },
    },
  );
}

export async function refuseMergeOverUntracked(git: Git, commit: string): Promise<void> {
  // The diff fails if the histories are unrelated. Ignore that, because the merge itself reports it.
  const { stdout } = await git.attempt(["diff", ...WRITTEN, `HEAD...${commit}`, "--"]);
  await refuseUntracked(git, [stdout.text], "merge");
}

/** Throws if rebasing the commits after `upstream` onto `onto` would overwrite untracked files. */
export async function refuseRebaseOverUntracked(git: Git, onto: string, upstream: string): Promise<void> {
  const replayed = ["--no-merges", "--cherry-pick", "--right-only", `${upstream}...HEAD`];
  const lists = await Promise.all([
    git.output(["diff-tree", "-r", ...WRITTEN, "HEAD", onto, "--"]),
    git.output(["log", ...WRITTEN, "--format=", ...replayed, "--"]),
  ]);
  await refuseUntracked(git, lists, "rebase", ' Or merge instead, with {"rebase":false}.');
}

/** Throws if the commits that a stopped rebase has yet to replay would overwrite untracked files. */
export async function refuseContinueOverUntracked(git: Git): Promise<void> {
  const todo = readSmallText(gitFile(git, "rebase-merge"), "git-rebase-todo", []) ?? "";
  const stdin = todo.match(/(?<=^(?:p|pick|r|reword|e|edit|s|squash|f|fixup) (?:-[cC] )?)[0-9a-f]{4,}\b/gm)?.join("\n");
  if (!stdin) return;
  const list = await git.output(["log", ...WRITTEN, "--format=", "--no-walk", "--stdin"], { stdin });
  await refuseUntracked(git, [list], "rebase");
}
