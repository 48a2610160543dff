import { ToolError } from "../../base/errors.js";
import { isAncestor } from "../../base/git/branches.js";
import { type Git, gitFailure, gitIn, NO_HOOKS, pathsIn } from "../../base/git/git.js";
import { NO_MAINTENANCE } from "../branches.js";
import type { Workplace } from "../services.js";
import { mainGit, type TaskServices } from "../services.js";
import { withTempWorktree } from "../worktree/setup.js";
import { localBranch, MERGE } from "./local-branch.js";
import { teamBranch, teamRemote } from "./team-branch.js";

const MAX_ATTEMPTS = 5;

export interface Merge {
  target: string;
  /** The commit to bring in. */
  source: string;
  message: string;
  /** The commit at which to create the target, if there is no such local branch yet. */
  fallback: string | undefined;
  /** Runs `verify` for a fast-forward too. Normally that is skipped, because `source` has already been verified. */
  verifyFastForward?: boolean;
  /** Checks the merged result, which is checked out in `workplace`. It throws to stop the merge. */
  verify?: (workplace: Workplace) => Promise<void>;
}

export type Merged =
  | { before: string; commit: string; moved: boolean; pushedTo?: string; warnings: string[] }
  | { conflicts: string[]; tip: string };

export async function conflictedFiles(git: Git): Promise<string[]> {
  return pathsIn(await git.output(["diff", "--name-only", "-z", "--diff-filter=U"]));
}

/** Merges into `tip` and verifies the result, without moving a branch. Returns the commit, or the conflicting files. */
async function mergeInTempWorktree(
  services: TaskServices,
  { target, source, message, verify }: Merge,
  tip: string,
): Promise<string | string[]> {
  return withTempWorktree(services, `merge ${target}`, tip, async (workplace) => {
    const git = gitIn(workplace.path, services.signal, [NO_HOOKS, ...NO_MAINTENANCE, "rerere.enabled=false"]);
    const result = await git.attempt([...MERGE, "--ff", "--message", message, source]);
    if (result.exitCode !== 0) {
      const conflicts = await conflictedFiles(git);
      if (conflicts.length > 0) return conflicts;
      throw gitFailure("merge", result);
    }
    const commit = (await git.output(["rev-parse", "HEAD"])).trim();
    await verify?.(workplace);
    return commit;
  });
}

/**
 * Merges into a branch, one merge at a time across processes and machines. The merge is made and verified in a
 * temporary worktree. The branch then moves in one step, and only if nobody else has moved it. Nothing changes before
 * that step, so a killed merge can simply be repeated.
 */
export async function mergeInto(services: TaskServices, merge: Merge): Promise<Merged> {
  const { target, source, fallback } = merge;
  const git = mainGit(services);
  const remote = await teamRemote(services);
  const destination = remote ? teamBranch(services, remote, target) : localBranch(services, target, fallback);
  const merged = async (before: string, commit: string, moved: boolean): Promise<Merged> => ({
    before,
    commit,
    moved,
    ...(remote && moved && { pushedTo: remote }),
    warnings: (await destination.afterMerge?.(commit)) ?? [],
  });
  services.progress(`Waiting for its turn to merge into ${target}`);
  const underLock = async (): Promise<Merged> => {
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const tip = await destination.tip();
      if (!tip)
        throw new ToolError("NOT_FOUND", `There is no branch ${target}.`, { next: "Ask the user to restore it." });
      if (await isAncestor(git, source, tip)) return merged(tip, tip, false);
      const result =
        !merge.verifyFastForward && (await isAncestor(git, tip, source))
          ? source
          : await mergeInTempWorktree(services, merge, tip);
      if (Array.isArray(result)) return { conflicts: result, tip };
      if (await destination.advance(tip, result)) return merged(tip, result, true);
    }
    throw new ToolError("CONFLICT", `${target} moved each time the merge was ready, so nothing was merged.`, {
      next: "Merge again once it is quieter.",
    });
  };
  return services.store.hold(`merge ${target}`, underLock, services.signal);
}
