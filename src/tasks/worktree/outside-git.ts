import { readdirSync } from "node:fs";
import { join } from "node:path";
import { ToolError } from "../../base/errors.js";
import { isTemporary } from "../../base/files/atomic.js";
import type { Git } from "../../base/git/git.js";
import { outputBytes, pathsIn } from "../../base/git/git.js";
import { lineageOf } from "../../checkpoints/scanning/walk.js";

/**
 * Lists what a checkout holds beyond git's index and `alsoKnown`. A folder without any known file is one entry.
 *
 * It walks the disk itself, because `git status` hides much: ignored files, those in submodules, empty folders, nested
 * repositories, and edits to files that are marked `--assume-unchanged` or `--skip-worktree`.
 */
export async function entriesOutsideGit(git: Git, alsoKnown: string[] = []): Promise<string[]> {
  const listing = await outputBytes(git, ["ls-files", "-z", "-v", "--recurse-submodules"]);
  if (!listing)
    throw new ToolError("COMMAND_FAILED", `git cannot list the files of ${git.root}.`, { next: "See git.status." });
  // Each entry starts with a letter and a space. "H" is an ordinary file, and "M" is one with a conflict.
  const entries = pathsIn(listing.toString().normalize());
  const hidden = new Set(entries.flatMap((entry) => (/^[HM]/.test(entry) ? [] : entry.slice(2))));
  const known = new Set([...entries.map((entry) => entry.slice(2)), ...alsoKnown.map((path) => path.normalize())]);
  const folders = new Set([...known].flatMap((path) => lineageOf(path).slice(0, -1)));
  const walk = (folder: string): string[] =>
    readdirSync(join(git.root, folder), { withFileTypes: true }).flatMap((entry) => {
      const path = folder ? `${folder}/${entry.name}` : entry.name;
      const name = path.normalize();
      if (entry.name === ".git" && (folder === "" || entry.isFile())) return [];
      // A known path that is a folder is a submodule.
      if (entry.isDirectory()) return folders.has(name) || known.has(name) ? walk(path) : path;
      return (known.has(name) && !hidden.has(name)) || isTemporary(path) ? [] : path;
    });
  return walk("");
}

export const pathsOfTree = async (git: Git, tree: string): Promise<string[]> =>
  pathsIn((await outputBytes(git, ["ls-tree", "-r", "-z", "--name-only", tree]))?.toString() ?? "");
