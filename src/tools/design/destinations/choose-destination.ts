import { resolve } from "node:path";
import { ToolError } from "../../../base/errors.js";
import { type Checkout, entryAt } from "../../../base/files/paths.js";
import type { Git } from "../../../base/git/git.js";
import { branchDestination } from "./branch.js";
import type { Destination } from "./destination.js";
import { folderDestination } from "./folder.js";

async function meansBranch(to: string, git: Git): Promise<boolean> {
  if (to === "gh-pages") return true;
  if (entryAt(resolve(git.root, to))?.isDirectory()) return false;
  const { stdout } = await git.attempt(["for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes"]);
  return stdout.text.split("\n").some((ref) => ref.replace(/^refs\/(heads|remotes\/[^/]+)\//, "") === to);
}

/** Decides whether `to` names a branch or a folder. `gitForPush` returns a git that runs the repository's hooks. */
export async function chooseDestination(
  to: string,
  { checkout, git, signal }: { checkout: Checkout; git: Git; signal: AbortSignal },
  gitForPush: () => Promise<Git>,
): Promise<Destination> {
  const [, kind, target = ""] = /^(?:(branch|folder):)?(.*)$/s.exec(to) ?? [];
  if (!target || /\p{Cc}|:\/\//u.test(target)) {
    throw new ToolError("VALIDATION_ERROR", "to names no folder or branch.", {
      next: 'Give "folder:PATH" or "branch:NAME".',
    });
  }
  const branch = target.replace(/^origin\/|\/+$/g, "");
  if (!kind && branch !== target && !entryAt(resolve(git.root, target)) && (await meansBranch(branch, git))) {
    throw new ToolError("VALIDATION_ERROR", `"${target}" may mean a branch or a folder.`, {
      next: `Give "branch:${branch}" or "folder:${target}".`,
    });
  }
  return kind === "branch" || (!kind && (await meansBranch(target, git)))
    ? branchDestination(target, git.root, signal, gitForPush)
    : folderDestination(target, checkout);
}
