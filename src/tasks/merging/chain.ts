// Making the commits of a batch of merges, one upon the other.

import { toToolError } from "../../base/errors.js";
import { isAncestor } from "../../base/git/branches.js";
import { type Git, gitFailure, gitIn, NO_HOOKS } from "../../base/git/git.js";
import { signingFlags } from "../../base/git/signing.js";
import type { MergeFailure, MergeOutcome, MergeRequest, QueuedMerge } from "../../store/merge-queue.js";
import { NO_MAINTENANCE } from "../branches.js";
import type { TaskServices } from "../services.js";
import { sharingWork, withSquashed } from "../squashes.js";
import { treeOf } from "../verification/evidence.js";
import { conflictedFiles } from "./conflicts.js";
import { MERGE } from "./local-branch.js";
import { upstreamConflict } from "./upstream.js";

export interface Chain {
  commit: string;
  /** The merges that are in `commit`. One that conflicts only with another of the batch is in neither list, and waits. */
  links: { merge: QueuedMerge; before: string; after: string }[];
  /** The merges that cannot be made, whatever becomes of the others. */
  setAside: { merge: QueuedMerge; outcome: MergeOutcome }[];
}

/** An error as the store keeps it. A cancellation is thrown on, since it is no merge's fault. */
export function asFailure({ signal, mask }: TaskServices, error: unknown): MergeFailure {
  if (signal.aborted) throw error;
  const { code, message, next, data } = toToolError(error);
  return { code, message: mask(message), next, data };
}

/** Whether the target can simply move to the source, and keep all that is in its first-parent history. */
export async function canFastForward(git: Git, tip: string, { source, needsCommit }: MergeRequest): Promise<boolean> {
  if (needsCommit) return false;
  const line = await git.output(["rev-list", "--first-parent", "--parents", source, "--not", tip, "--"]);
  return line.trimEnd().split("\n").at(-1)?.split(" ")[1] === tip;
}

const resetTo = (git: Git, commit: string) =>
  git.output(["reset", "--quiet", "--hard", "--no-recurse-submodules", commit]);

/** Merges onto `head`, in a worktree that is at that commit. Returns the new commit, or the files in conflict. */
async function mergeOne(git: Git, head: string, request: MergeRequest): Promise<string | string[]> {
  const { source, message, squash, squashed } = request;
  if (await isAncestor(git, source, head)) return head;
  if (await canFastForward(git, head, request)) return source;
  const ours = await withSquashed(git, head, squashed);
  if (ours !== head) await git.output(["reset", "--quiet", "--soft", ours]);
  const result = await git.attempt([...MERGE, "--overwrite-ignore", "--no-ff", "--no-commit", source]);
  if (result.exitCode !== 0) {
    const conflicts = await conflictedFiles(git);
    if (conflicts.length > 0) return conflicts;
    throw gitFailure("merge", result);
  }
  const tree = (await git.output(["write-tree"])).trim();
  if ((squash || ours !== head) && tree === (await treeOf(git, head))) return head;
  // Another person's process may be making this commit, so a squash takes its author from the work.
  const [name, email] = squash
    ? (await git.output(["log", "-1", "--no-show-signature", "--format=%an%n%ae", source, "--"])).split("\n")
    : [];
  const args = ["commit-tree", tree, "-p", head, ...(squash ? [] : ["-p", source]), ...(await signingFlags(git))];
  const env = squash ? { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email } : {};
  return (await git.output(args, { stdin: `${message.trim()}\n`, env })).trim();
}

/** Brings a worktree that is at `head` to the upstream's commits, as `git pull` would. Returns the commit that it is then at. */
async function catchUp(git: Git, head: string, { target, upstream = [] }: QueuedMerge): Promise<string> {
  let commit = head;
  for (const each of upstream) {
    const message = `Merge ${each.branch} into ${target}`;
    const request = { source: each.commit, message, squash: false, needsCommit: false, squashed: [] };
    const result = (await isAncestor(git, commit, each.commit)) ? each.commit : await mergeOne(git, commit, request);
    if (typeof result !== "string") throw upstreamConflict(target, each, result);
    commit = result;
    await resetTo(git, commit);
  }
  return commit;
}

/** Merges each in turn onto `tip`, in the worktree at `path`, and leaves the result checked out there. */
export async function mergeInOrder(services: TaskServices, path: string, tip: string, merges: QueuedMerge[]) {
  const git = gitIn(path, services.signal, [NO_HOOKS, ...NO_MAINTENANCE, "rerere.enabled=false"]);
  const chain: Chain = { commit: tip, links: [], setAside: [] };
  for (const merge of merges) {
    const before = chain.commit;
    const inBatch = chain.links.flatMap((link) => (link.merge.squash ? link.merge.source : []));
    const squashed = [...merge.squashed, ...(await sharingWork(git, before, merge.source, inBatch))];
    const result = await catchUp(git, before, merge)
      .then((head) => mergeOne(git, head, { ...merge, squashed }))
      .catch((error: unknown) => asFailure(services, error));
    if (typeof result === "string") {
      chain.links.push({ merge, before, after: result });
      chain.commit = result;
    } else if (before === tip)
      chain.setAside.push({
        merge,
        outcome: Array.isArray(result) ? { conflicts: result, tip } : { failure: result, isVerdict: false },
      });
    await resetTo(git, chain.commit);
  }
  return chain;
}
