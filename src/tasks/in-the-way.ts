import { join } from "node:path";
import { entryAt } from "../files/paths.js";
import { ToolError } from "../system/errors.js";
import { type Git, pathsIn } from "../system/git.js";
import { clip } from "../system/text.js";

const NAMES = ["-z", "--no-renames", "--name-only", "--diff-filter=d"];

/** Git has no copy of an ignored file, and yet a rebase or a true merge writes over one without a word. */
async function refuseUntracked(git: Git, written: string[], operation: string, otherwise = ""): Promise<void> {
  const present = [...new Set(written)].filter((path) => entryAt(join(git.root, path)));
  if (present.length === 0) return;
  const tracked = new Set(pathsIn(await git.output(["ls-files", "-z"])));
  const suspects = present.filter((path) => !tracked.has(path)).map((path) => `:(literal)${path}`);
  const files: string[] = [];
  // A suspect may be a folder of tracked files, or a tracked name in another letter case. Git knows, a few at a time.
  while (suspects.length > 0 && files.length === 0)
    files.push(...pathsIn(await git.output(["ls-files", "--others", "-z", "--", ...suspects.splice(0, 100)])));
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
  // This fails where the histories are unrelated, and the merge then says so.
  const { stdout } = await git.attempt(["diff", ...NAMES, `HEAD...${commit}`, "--"]);
  await refuseUntracked(git, pathsIn(stdout.text), "merge");
}

/** `onto` is the commit that a rebase will start from, or HEAD for one that has stopped. */
export async function refuseRebaseOverUntracked(git: Git, ref: string, onto: string): Promise<void> {
  const lists = await Promise.all([
    git.output(["diff-tree", "-r", ...NAMES, "HEAD", onto, "--"]),
    git.output(["log", ...NAMES, "--format=", `${onto}..${ref}`, "--"]),
  ]);
  const otherwise = onto === "HEAD" ? "" : ' Or merge instead, with {"rebase":false}.';
  await refuseUntracked(git, lists.flatMap(pathsIn), "rebase", otherwise);
}
