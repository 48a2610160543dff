import { messageOf, ToolError } from "../../base/errors.js";
import { isAncestor } from "../../base/git/branches.js";
import { gitFailure, gitIn, resolveCommit } from "../../base/git/git.js";
import { clip } from "../../base/text.js";
import { fetchBranch, NO_MAINTENANCE, readBranches } from "../branches.js";
import { mainGit, type TaskServices } from "../services.js";
import { type Destination, localBranch } from "./local-branch.js";
import { PUSH } from "./push.js";

const QUEUE_REFS = "refs/toolcrib/queue";
const OFFER_TIMEOUT_MS = 30_000;

/**
 * The remote that merges are pushed to, if the store is shared. Machines have no local branches in common, so only on
 * the remote can one machine's merge build on another's.
 */
export const teamRemote = async (services: TaskServices): Promise<string | undefined> =>
  services.store.isShared ? (await readBranches(services)).remote : undefined;

/**
 * The effect of moving a stream. With a shared store, that pushes the stream. It still counts as `write`, so that
 * nobody is asked, unless policy denies publishing: then it counts as `publish`, so that it is refused.
 */
export const streamEffect = async (services: TaskServices): Promise<"write" | "publish"> =>
  services.settings.policy.publish === "deny" && (await teamRemote(services)) ? "publish" : "write";

/** The remote's branch as a merge's destination. After the merge, the local branch is fast-forwarded if possible. */
export function teamBranch(services: TaskServices, remote: string, target: string): Destination {
  const git = mainGit(services);
  // If the remote takes no such refs, each machine's merges are still verified together.
  async function ifPossible(args: string[]): Promise<void> {
    await gitIn(git.root, AbortSignal.timeout(OFFER_TIMEOUT_MS), NO_MAINTENANCE)
      .attempt(args)
      .catch(() => {});
  }
  return {
    async tip() {
      const branches = await readBranches(services);
      const [failure] = await fetchBranch(services, branches, target);
      if (failure) throw new ToolError("UNAVAILABLE", failure, { next: `Merge once ${remote} can be reached.` });
      return branches.fetched.get(target) ?? branches.local.get(target);
    },

    async advance(_tip, commit) {
      services.signal.throwIfAborted();
      const result = await git.attempt([...PUSH, remote, `${commit}:refs/heads/${target}`]);
      const stderr = result.stderr.text;
      if (result.exitCode === 0 || /\[rejected\]|cannot lock ref/.test(stderr)) return result.exitCode === 0;
      if (!stderr.includes("[remote rejected]")) throw gitFailure("push", result);
      throw new ToolError(
        "DENIED",
        `Nothing moved: ${remote} refused the merge into ${target}.\n${clip(stderr.trim(), 1000)}`,
        {
          next: "If that branch is protected, open a pull request with task.pr.",
        },
      );
    },

    offer: (id, commit) => ifPossible([...PUSH, remote, `${commit}:${QUEUE_REFS}/${id}`]),
    withdraw: (id) => ifPossible([...PUSH, remote, `:${QUEUE_REFS}/${id}`]),
    async collect(ids) {
      for (const id of ids)
        await ifPossible(["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", remote, `${QUEUE_REFS}/${id}`]);
    },

    async afterMerge(commit) {
      // Another machine may have made that commit.
      if (!(await resolveCommit(git, commit))) await fetchBranch(services, await readBranches(services), target);
      const local = localBranch(services, target, commit);
      const behind = `The local ${target} has not followed ${remote}/${target}`;
      try {
        const tip = (await local.tip()) ?? commit;
        if (await isAncestor(git, commit, tip)) return [];
        if ((await isAncestor(git, tip, commit)) && (await local.advance(tip, commit))) return [];
        return [`${behind}, since it has commits of its own.`];
      } catch (error) {
        return [`${behind}: ${messageOf(error).replace(/^Nothing moved: /, "")}`];
      }
    },
  };
}
