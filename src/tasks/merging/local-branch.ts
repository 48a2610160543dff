import { existsSync } from "node:fs";
import { join } from "node:path";
import { ToolError } from "../../base/errors.js";
import { entryAt, namesIn } from "../../base/files/paths.js";
import { readSmallText } from "../../base/formats/small-text.js";
import { registeredWorktrees } from "../../base/git/branches.js";
import { type Git, gitFailure, gitIn, pathsIn, resolveCommit } from "../../base/git/git.js";
import { readStatus } from "../../base/git/status.js";
import { clip } from "../../base/text.js";
import { mainGit, type TaskServices } from "../services.js";
import { gitWithHooks } from "../worktree/hooks.js";
import { mergeOrUndo } from "./half-merge.js";

/** The branch that a merge moves. */
export interface Destination {
  tip(): Promise<string | undefined>;
  /** Moves the branch from `tip` to `commit`. Returns false if the branch is no longer at `tip`. */
  advance(tip: string, commit: string): Promise<boolean>;
  /** Throws if the branch could not be moved to `commit` as things are. */
  refuse?(commit: string): Promise<void>;
  /** Lets other machines collect the commit of the queued merge `id`, until it is withdrawn. None of these three throws. */
  offer?(id: string, commit: string): Promise<void>;
  collect?(ids: string[]): Promise<void>;
  withdraw?(id: string): Promise<void>;
  /** Runs once the branch is at `commit`. Returns warnings. */
  afterMerge?(commit: string): Promise<string[]>;
}

/** Flags that make `git merge` behave the same whatever the user's config says, e.g. about squashing or stashing. */
export const MERGE = [
  "merge",
  "--quiet",
  "--no-edit",
  "--no-squash",
  "--no-autostash",
  "--no-verify",
  "--no-overwrite-ignore",
];

const LEAVE_IT =
  "That is someone's uncommitted work, so leave it alone. Ask the user to commit or stash it, then merge again.";

async function checkoutOf(git: Git, branch: string): Promise<string | undefined> {
  const path = (await registeredWorktrees(git)).find((worktree) => worktree.branch === branch)?.path;
  return path && existsSync(path) ? path : undefined;
}

/**
 * Throws if any worktree is rebasing `branch`. HEAD is detached then, so the branch does not look checked out, but
 * finishing or aborting the rebase would undo a merge.
 */
function refuseDuringRebase({ repository }: TaskServices, branch: string): void {
  const common = repository.git?.commonDir ?? "";
  const linked = namesIn(join(common, "worktrees")).map((name) => join(common, "worktrees", name));
  const names = [common, ...linked].flatMap((dir) =>
    ["rebase-merge", "rebase-apply"].map((kind) => readSmallText(dir, `${kind}/head-name`, [])?.trim()),
  );
  if (!names.includes(`refs/heads/${branch}`)) return;
  throw new ToolError("CONFLICT", `Nothing moved: someone is rebasing ${branch}.`, {
    next: "Ask the user to finish or abort that, then merge again.",
  });
}

/** Throws if updating the checkout of `target` to `tree` would overwrite uncommitted work. */
export async function refuseOverwrite(services: TaskServices, target: string, tree: string): Promise<void> {
  const git = mainGit(services);
  const checkout = await checkoutOf(git, target);
  if (!checkout) return;
  const [diff, status] = await Promise.all([
    git.output(["diff-tree", "-r", "--name-only", "-z", `refs/heads/${target}`, tree]),
    readStatus(gitIn(checkout, services.signal)),
  ]);
  const changing = new Set(pathsIn(diff));
  // A deleted file or a changed submodule does not block a merge, so count only files that exist.
  const files = status.files
    .map(({ path }) => path)
    .filter((path) => changing.has(path) && entryAt(join(checkout, path))?.isDirectory() === false);
  if (files.length === 0) return;
  throw new ToolError(
    "CONFLICT",
    `${target} is checked out in ${checkout}, where the merge would overwrite ${clip(files.join(", "), 500)}.`,
    { next: LEAVE_IT },
  );
}

/** Moves `target` from `tip` to `commit`, and its checkout with it. False if the branch is no longer at `tip`. */
async function advance(services: TaskServices, target: string, tip: string, commit: string): Promise<boolean> {
  const git = mainGit(services);
  const ref = `refs/heads/${target}`;
  const checkout = await checkoutOf(git, target);
  if ((await resolveCommit(git, ref)) !== tip) return false;
  services.signal.throwIfAborted();
  refuseDuringRebase(services, target);
  const own = checkout ? await gitWithHooks(services, { path: checkout }) : git;
  // Ignore cancellation: a fast-forward that stops halfway would leave a person's checkout between two commits.
  const result = checkout
    ? await mergeOrUndo(own.uncancellable(), commit, [...MERGE, "--ff-only"])
    : await own.uncancellable().attempt(["update-ref", ref, commit, tip], { outlive: true });
  const now = await resolveCommit(git.uncancellable(), ref);
  if (result.exitCode === 0 || now === commit) return true;
  if (now !== tip) return false;
  if (!checkout) throw gitFailure("update-ref", result);
  throw new ToolError(
    "CONFLICT",
    `Nothing moved: ${target} is checked out in ${checkout}, where git refused to update it.\n${clip(result.stderr.text.trim(), 1000)}`,
    { next: LEAVE_IT },
  );
}

/** The local branch `target` as a merge's destination. If it does not exist, it is created at `fallback`. */
export function localBranch(services: TaskServices, target: string, fallback: string | undefined): Destination {
  const git = mainGit(services);
  const ref = `refs/heads/${target}`;
  return {
    async tip() {
      if (fallback && !(await resolveCommit(git, ref))) await git.attempt(["update-ref", ref, fallback, ""]);
      return resolveCommit(git, ref);
    },
    advance: (tip, commit) => advance(services, target, tip, commit),
    async refuse(commit) {
      refuseDuringRebase(services, target);
      await refuseOverwrite(services, target, commit);
    },
  };
}
