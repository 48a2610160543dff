import { defaultRemote, pushDestination, pushRemoteOf, remoteNames } from "../base/git/remotes.js";
import { type Branches, fetchBranch, readBranches } from "./branches.js";
import { mainGit, type TaskServices } from "./services.js";

/** The remote that a task or stream is pushed to. A team uses the default remote, where the other machines look. */
export async function pushRemote(services: TaskServices, branch: string): Promise<string | undefined> {
  const git = mainGit(services);
  return services.store.isShared ? defaultRemote(await remoteNames(git)) : pushRemoteOf(git, branch);
}

/** Reads the branches, beside those of the repository that `branch` is pushed to. */
export async function readPushed(services: TaskServices, branch: string): Promise<Branches> {
  const remote = await pushRemote(services, branch);
  const [branches, source] = await Promise.all([
    readBranches(services, remote),
    remote && pushDestination(mainGit(services), remote),
  ]);
  return { ...branches, ...(source && { source }) };
}

/** Like `readPushed`, after fetching `branch` from there. `failures` has a warning if that did not work. */
export async function fetchPushed(services: TaskServices, branch: string) {
  const branches = await readPushed(services, branch);
  const failures = await fetchBranch(services, branches, branch);
  return { branches, failures, commit: branches.fetched.get(branch) };
}

/**
 * Returns the branches of the user's fork if that has `branch`, and otherwise `branches`. Fetch `branch` into `branches`
 * first: with `pushurl` both repositories share one remote-tracking ref, and the fork's copy must be the one that stays.
 */
export async function preferFork(services: TaskServices, branches: Branches, branch: string) {
  const fork = await readPushed(services, branch);
  if (fork.source === branches.remote) return { branches, failures: [] };
  const failures = await fetchBranch(services, fork, branch);
  return { branches: fork.fetched.has(branch) ? fork : branches, failures };
}
