import { isAbsolute, resolve } from "node:path";
import { ToolError } from "../../base/errors.js";
import { isAncestor } from "../../base/git/branches.js";
import { type Git, gitFailure, gitIn } from "../../base/git/git.js";
import { pushAddresses } from "../../base/git/remotes.js";
import { readStatus } from "../../base/git/status.js";
import type { Task } from "../../store/work.js";
import { tipOf } from "../branches.js";
import { fetchPushed, pushRemote, readPushed } from "../pushed.js";
import { mainGit, type TaskServices } from "../services.js";
import { gitWithHooks } from "../worktree/hooks.js";

/** Pushes only the refs that are named, whatever the user's configuration says about tags. */
export const PUSH = ["push", "--quiet", "--no-follow-tags"];

/** What a force-push after a rebase would overwrite, for `git push --force-with-lease`. */
export interface Lease {
  /** The remote's commit, which the task had before its rebase. */
  replaces: string;
  /** The commits that the push would drop, and those by other authors that it would rewrite. These need approval. */
  losses: string[];
}

export async function remoteFor(services: TaskServices, branch: string): Promise<string> {
  const remote = await pushRemote(services, branch);
  if (remote) return remote;
  throw new ToolError("UNAVAILABLE", "The repository has no remote to push to.", {
    next: "Use task.merge, which needs none.",
  });
}

/**
 * Lists the commits in `replaces` that a force-push of `ref` would drop, or rewrite for another author. Commits are
 * matched by author, time and subject, which a rebase keeps even through a conflict.
 */
async function lossesOf(git: Git, replaces: string, ref: string): Promise<string[]> {
  const format = ["--no-merges", "--left-right", "--cherry-mark", "--format=%m%x00%h%x00%ae%x00%at%x00%s"];
  const log = async (...more: string[]) =>
    (await git.output(["log", ...format, ...more, `${replaces}...${ref}`, "--"]))
      .split("\n")
      .filter(Boolean)
      .map((line) => line.split("\0"));
  const [theirs, ours, me] = await Promise.all([
    log("--left-only"),
    log("--right-only"),
    git.attempt(["var", "GIT_AUTHOR_IDENT"]),
  ]);
  const kept = new Set(ours.map((commit) => commit.slice(2).join()));
  return theirs.flatMap(([mark, hash, email, time, subject]) => {
    if (mark !== "=" && !kept.has([email, time, subject].join())) return `drops ${hash} ${subject}`;
    return me.stdout.text.includes(`<${email}>`) ? [] : `rewrites ${hash} ${subject}, by ${email}`;
  });
}

/**
 * Returns a lease if the task needs a force-push and may make one: the remote's branch must still be at the commit that
 * the task last pushed, or that it was at when task.sync rebased.
 */
export async function leaseFor(services: TaskServices, { branch, leaseCommit }: Task): Promise<Lease | undefined> {
  const git = mainGit(services);
  const ref = `refs/heads/${branch}`;
  if (!leaseCommit || (await isAncestor(git, leaseCommit, ref))) return undefined;
  if ((await fetchPushed(services, branch)).commit !== leaseCommit) return undefined;
  return { replaces: leaseCommit, losses: await lossesOf(git, leaseCommit, ref) };
}

/**
 * Git options that make a relative remote URL, such as `../origin.git`, absolute. Git would resolve it from the task's
 * worktree, where a push runs so that its hooks see the task's files.
 */
async function absoluteUrlConfig(services: TaskServices, remote: string): Promise<string[]> {
  return (await pushAddresses(mainGit(services), remote))
    .filter((address) => !isAbsolute(address) && !/^~|^[^/]*:/.test(address))
    .flatMap((path) => ["-c", `url.${resolve(services.repository.main, path)}.insteadOf=${path}`]);
}

/** Pushes `commit` to the task's remote branch. It is the verified, previewed commit, even if the branch has moved. */
export async function pushTask(services: TaskServices, task: Task, commit: string, { mayLose = false }) {
  const remote = await remoteFor(services, task.branch);
  const ref = `refs/heads/${task.branch}`;
  const lease = await leaseFor(services, task);
  const replaced = mayLose || lease?.losses.length === 0 ? lease?.replaces : undefined;
  const flags = replaced ? [`--force-with-lease=${ref}:${replaced}`] : [];
  const [git, config] = await Promise.all([gitWithHooks(services, task), absoluteUrlConfig(services, remote)]);
  const result = await git.attempt([...config, ...PUSH, ...flags, remote, `${commit}:${ref}`]);
  if (result.exitCode === 0) {
    await services.store.tasks.update(task.id, { leaseCommit: commit });
    return { remote, branch: task.branch, commit, ...(replaced && { replaced }) };
  }
  if (!/\[rejected\]/.test(result.stderr.text)) throw gitFailure("push", result);
  throw new ToolError("CONFLICT", `${task.branch} on ${remote} has commits that this task lacks.`, {
    next: `Bring them in with task.sync {"from":"${remote}/${task.branch}"}, verify, and push again.`,
  });
}

export async function hasUnpushedWork(services: TaskServices, { path, branch }: Task): Promise<boolean> {
  const [{ clean, head }, { fetched }] = await Promise.all([
    readStatus(gitIn(path, services.signal)),
    readPushed(services, branch),
  ]);
  const pushed = fetched.get(branch);
  return !clean || !pushed || !(await isAncestor(mainGit(services), head ?? "HEAD", pushed));
}

export interface StreamPush {
  remote: string;
  branch: string;
  commit: string;
  description: string;
}

/**
 * The push that would update the remote's copy of a stream, or undefined if none is needed. If the two have diverged,
 * this throws if `required`, and otherwise returns undefined.
 */
export async function unpushedStream(
  services: TaskServices,
  branch: string,
  { required = false } = {},
): Promise<StreamPush | undefined> {
  const git = mainGit(services);
  const remote = await remoteFor(services, branch);
  const { branches } = await fetchPushed(services, branch);
  // Ask the remote itself, because a remote-tracking ref stays after the remote has deleted the branch.
  const destination = branches.source ?? remote;
  const isGone =
    (await git.attempt(["ls-remote", "--exit-code", "--", destination, `refs/heads/${branch}`])).exitCode === 2;
  const commit = isGone ? await tipOf(services, branches, branch) : branches.local.get(branch);
  const theirs = isGone ? undefined : branches.fetched.get(branch);
  if (!commit || (theirs && (await isAncestor(git, commit, theirs)))) return undefined;
  if (theirs && !(await isAncestor(git, theirs, commit))) {
    if (!required) return undefined;
    throw new ToolError("CONFLICT", `${branch} on ${remote} has commits that the local one lacks.`, {
      next: "stream.sync it first.",
    });
  }
  const log = await git.output(["log", "--format=%h %s", commit, "--not", `--remotes=${remote}`]);
  return {
    remote,
    branch,
    commit,
    description: `Push ${branch} at ${commit} to ${remote}:\n\n${log.trim() || "No new commits."}`,
  };
}

export async function pushStream(services: TaskServices, { remote, branch, commit }: StreamPush): Promise<void> {
  await mainGit(services).output([...PUSH, remote, `${commit}:refs/heads/${branch}`]);
}
