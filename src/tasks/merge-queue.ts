import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { ToolError } from "../system/errors.js";
import { type Git, gitFailure, gitIn, resolveCommit } from "../system/git.js";
import { isAncestor } from "../system/git-branches.js";
import { clip } from "../system/text.js";
import { readTypedFile } from "../system/typed-file.js";
import { aside } from "./furnishing.js";
import { gitWithHooks } from "./hooks.js";
import type { Workplace } from "./workplace.js";
import { mainGit, type Workshop } from "./workshop.js";
import { registeredWorktrees } from "./worktrees.js";

const MOST_ROUNDS = 5;

export interface Merge {
  target: string;
  /** The commit to bring in. */
  source: string;
  message: string;
  /** Where the target starts if there is no such local branch yet. */
  fallback: string | undefined;
  /** Also for a fast-forward, whose result is otherwise taken as verified. */
  alwaysAside?: boolean;
  /** Checks the merged result, which is checked out there. It throws to stop the merge. */
  verify?: (place: Workplace) => Promise<void>;
}

export type Merged = { commit: string; moved: boolean } | { conflicts: string[]; tip: string };

export async function conflictedFiles(git: Git): Promise<string[]> {
  return (await git.output(["diff", "--name-only", "-z", "--diff-filter=U"])).split("\0").filter(Boolean);
}

/** The same arguments whatever the user's configuration says of fast-forwards, squashes and stashes. */
export const MERGE = [
  "merge",
  "--quiet",
  "--no-edit",
  "--no-squash",
  "--no-autostash",
  "--no-verify",
  "--no-overwrite-ignore",
];

async function checkoutOf(git: Git, branch: string): Promise<string | undefined> {
  const path = (await registeredWorktrees(git)).find((worktree) => worktree.branch === branch)?.path;
  return path && existsSync(path) ? path : undefined;
}

/** During a rebase HEAD is detached, so the branch looks free; but finishing or aborting it would undo a merge. */
function refuseDuringRebase({ repository }: Workshop, branch: string): void {
  const common = repository.git?.commonDir ?? "";
  const linked = existsSync(join(common, "worktrees"))
    ? readdirSync(join(common, "worktrees")).map((name) => join(common, "worktrees", name))
    : [];
  const names = [common, ...linked].flatMap((dir) =>
    ["rebase-merge", "rebase-apply"].map((kind) => readTypedFile(dir, `${kind}/head-name`, [])?.trim()),
  );
  if (!names.includes(`refs/heads/${branch}`)) return;
  throw new ToolError("CONFLICT", `Nothing moved: someone is rebasing ${branch}.`, {
    next: "Ask the user to finish or abort that, then merge again.",
  });
}

/** Moves `target` from `tip` to `commit`, and its checkout with it. False if the branch is no longer at `tip`. */
async function advance(workshop: Workshop, target: string, tip: string, commit: string): Promise<boolean> {
  const [git, ref] = [mainGit(workshop), `refs/heads/${target}`];
  const checkout = await checkoutOf(git, target);
  if ((await resolveCommit(git, ref)) !== tip) return false;
  workshop.signal.throwIfAborted();
  refuseDuringRebase(workshop, target);
  const own = checkout ? await gitWithHooks(workshop, { path: checkout }) : git;
  // Stopped halfway, a fast-forward would leave a person's checkout between two commits.
  const result = await own
    .unstoppable()
    .attempt(checkout ? [...MERGE, "--ff-only", commit] : ["update-ref", ref, commit, tip], { outlive: true });
  const now = await resolveCommit(git.unstoppable(), ref);
  if (result.exitCode === 0 || now === commit) return true;
  if (now !== tip) return false;
  if (!checkout) throw gitFailure("update-ref", result);
  throw new ToolError(
    "CONFLICT",
    `Nothing moved: ${target} is checked out in ${checkout}, where git refused to update it.\n${clip(result.stderr.text.trim(), 1000)}`,
    {
      next: "That is someone's uncommitted work, so leave it alone. Ask the user to commit or stash it, then merge again.",
    },
  );
}

async function mergeAside(
  workshop: Workshop,
  { target, source, message, verify }: Merge,
  tip: string,
): Promise<string | string[]> {
  return aside(workshop, `merge ${target}`, tip, async (place) => {
    const git = gitIn(place.path, workshop.signal, [
      "core.hooksPath=/dev/null",
      "gc.auto=0",
      "maintenance.auto=false",
      "rerere.enabled=false",
    ]);
    const result = await git.attempt([...MERGE, "--ff", "--message", message, source]);
    if (result.exitCode !== 0) {
      const conflicts = await conflictedFiles(git);
      if (conflicts.length > 0) return conflicts;
      throw gitFailure("merge", result);
    }
    const commit = (await git.output(["rev-parse", "HEAD"])).trim();
    await verify?.(place);
    return commit;
  });
}

/**
 * Merges one at a time into each branch, across processes: aside, verified, and then in one step that happens only
 * if the branch has not moved. Until that step nothing has changed, so a killed merge is simply repeated.
 */
export function mergeInto(workshop: Workshop, merge: Merge): Promise<Merged> {
  const { target, source, fallback } = merge;
  const git = mainGit(workshop);
  workshop.progress(`Waiting for its turn to merge into ${target}`);
  const inTurn = async (): Promise<Merged> => {
    for (let round = 0; round < MOST_ROUNDS; round++) {
      if (fallback && !(await resolveCommit(git, `refs/heads/${target}`)))
        await git.attempt(["update-ref", `refs/heads/${target}`, fallback, ""]);
      const tip = await resolveCommit(git, `refs/heads/${target}`);
      if (!tip)
        throw new ToolError("NOT_FOUND", `There is no branch ${target}.`, { next: "Ask the user to restore it." });
      if (await isAncestor(git, source, tip)) return { commit: tip, moved: false };
      const result =
        !merge.alwaysAside && (await isAncestor(git, tip, source)) ? source : await mergeAside(workshop, merge, tip);
      if (Array.isArray(result)) return { conflicts: result, tip };
      if (await advance(workshop, target, tip, result)) return { commit: result, moved: true };
    }
    throw new ToolError("CONFLICT", `${target} moved each time the merge was ready, so nothing was merged.`, {
      next: "Merge again once it is quieter.",
    });
  };
  return workshop.locks.hold(`merge ${target}`, inTurn, workshop.signal);
}
