import { type Branches, fetchBranch, remoteGit, USUAL_DEFAULTS } from "./branches.js";
import { mainGit, type TaskServices } from "./services.js";

/** Asks the remote for its default branch. Undefined if it cannot be reached, or names none. */
async function askRemote(services: TaskServices, remote: string): Promise<string | undefined> {
  const listing = await remoteGit(services)
    .output(["ls-remote", "--symref", remote, "HEAD"])
    .catch(() => "");
  return /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listing)?.[1];
}

/** Warns if nothing names the default branch, and it could well be another. */
function guessWarning({ remote, remoteHead, defaultBranch, local, fetched }: Branches, isOffline: boolean): string[] {
  const rivals = USUAL_DEFAULTS.filter((name) => name !== defaultBranch && (local.has(name) || fetched.has(name)));
  const isDoubtful = isOffline || rivals.length > 0 || (!USUAL_DEFAULTS.includes(defaultBranch) && local.size > 1);
  if (remoteHead === defaultBranch || !isDoubtful) return [];
  const setIt = remote ? `, or ask the user to run: git remote set-head ${remote} BRANCH` : ".";
  return [`The default branch is not known, so ${defaultBranch} is a guess. If it is wrong, start with base${setIt}`];
}

/**
 * Fetches the default branch, and corrects `branches` and `origin/HEAD` if the remote names another. Git sets that ref
 * when it clones, so it is missing after `git remote add`, and outdated once the remote's default has changed.
 * `failures` are the warnings about fetches that failed, and `warnings` the rest.
 */
export async function fetchDefaultBranch(services: TaskServices, branches: Branches) {
  const { remote, remoteHead, defaultBranch: assumed } = branches;
  const [failures, actual] = await Promise.all([
    fetchBranch(services, branches, assumed),
    remote && askRemote(services, remote),
  ]);
  if (!actual) return { failures, warnings: guessWarning(branches, failures.length > 0) };
  if (actual === assumed && actual === remoteHead) return { failures, warnings: [] };

  const git = mainGit(services);
  // With this setting of git's, a person says that they have chosen `origin/HEAD` themselves.
  const follows = await git.attempt(["config", `remote.${remote}.followRemoteHEAD`]);
  if (remoteHead === assumed && follows.stdout.text.trim() === "never") return { failures, warnings: [] };
  const ownFailures = actual === assumed ? failures : await fetchBranch(services, branches, actual);
  if (!branches.fetched.has(actual)) {
    const warning = `The default branch of ${remote} is ${actual}, but ${assumed} was used.`;
    return { failures: ownFailures, warnings: [warning] };
  }
  const record = () => git.attempt(["remote", "set-head", `${remote}`, actual]);
  await services.locks.hold("fetch", record, services.signal);
  Object.assign(branches, { defaultBranch: actual, remoteHead: actual });
  const change = `The default branch of ${remote} has changed from ${remoteHead} to ${actual}, and tasks follow it.`;
  return { failures: ownFailures, warnings: remoteHead && remoteHead !== actual ? [change] : [] };
}

/** Fetches the default branch and the branch `name`. `isFresh` says that both fetches worked. */
export async function fetchWithDefault(services: TaskServices, branches: Branches, name: string) {
  const [base, own] = await Promise.all([
    fetchDefaultBranch(services, branches),
    fetchBranch(services, branches, name),
  ]);
  const failures = [...base.failures, ...own];
  return { warnings: [...failures, ...base.warnings], isFresh: failures.length === 0 };
}
