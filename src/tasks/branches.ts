import { ToolError } from "../base/errors.js";
import { FETCH, isAncestor } from "../base/git/branches.js";
import { type Git, gitIn, resolveCommit } from "../base/git/git.js";
import { defaultRemote, remoteNames, UPSTREAM } from "../base/git/remotes.js";
import { gitVersion, tooOld } from "../base/git/version.js";
import { nearest } from "../base/nearest.js";
import { clip } from "../base/text.js";
import type { Task } from "../store/work.js";
import { mainGit, type TaskServices } from "./services.js";

const FETCH_TIMEOUT_MS = 30_000;
export const STREAM_PREFIX = "stream/";
/** Git settings that keep a fetch or a merge from starting a garbage collection. */
export const NO_MAINTENANCE = ["gc.auto=0", "maintenance.auto=false"];

export const USUAL_DEFAULTS = ["main", "master", "trunk", "develop"];

/** A snapshot of the repository's branches. Each map goes from a branch's name to its commit. */
export interface Branches {
  remote: string | undefined;
  /** The address to fetch from, if `remote` is pushed to another repository and that one is meant. */
  source?: string;
  defaultBranch: string;
  /** The remote's default branch, as `origin/HEAD` records it. */
  remoteHead: string | undefined;
  local: Map<string, string>;
  /** The branches on `remote`, as last fetched. */
  fetched: Map<string, string>;
}

/**
 * Whether the clone is a fork whose default branch follows "upstream". A private copy of a project may track that remote
 * too, but its default branch has pushed commits that upstream lacks, and tasks must build on those.
 */
async function followsUpstream(git: Git, { defaultBranch, local, fetched }: Branches): Promise<boolean> {
  const answer = async (...args: string[]) => (await git.attempt(args)).stdout.text.trim();
  if ((await answer("config", `branch.${defaultBranch}.remote`)) !== UPSTREAM) return false;
  const [ours, theirs] = [local, fetched].map((commits) => commits.get(defaultBranch));
  const pushed = ours && theirs && (await answer("merge-base", ours, theirs));
  return !pushed || isAncestor(git, pushed, `refs/remotes/${UPSTREAM}/${defaultBranch}`);
}

/**
 * Reads the branches, beside those of the remote `from`. By default, that is the default remote, or "upstream" in a fork.
 * A team always uses the default remote, which names its store, so that all machines merge in the same place.
 */
export async function readBranches(services: TaskServices, from?: string): Promise<Branches> {
  const git = mainGit(services);
  const [refs, names] = await Promise.all([
    git.output(["for-each-ref", "--format=%(refname) %(objectname) %(symref) %(HEAD)", "refs/heads", "refs/remotes"]),
    remoteNames(git),
  ]);
  const usual = branchesIn(refs, from ?? defaultRemote(names));
  const mayBeFork = !from && !services.store.isShared && usual.remote !== UPSTREAM && names.includes(UPSTREAM);
  return mayBeFork && (await followsUpstream(git, usual)) ? branchesIn(refs, UPSTREAM, usual.defaultBranch) : usual;
}

function branchesIn(refs: string, remote: string | undefined, likelyDefault?: string): Branches {
  const rows = refs.split("\n").map((line) => line.split(" "));
  const under = (prefix: string) =>
    new Map(
      rows.flatMap(([ref = "", commit = "", target]) =>
        ref.startsWith(prefix) && !target ? [[ref.slice(prefix.length), commit] as const] : [],
      ),
    );
  const local = under("refs/heads/");
  const remotePrefix = `refs/remotes/${remote}/`;
  const fetched = under(remotePrefix);
  const remoteHead = rows.find(([ref]) => ref === `${remotePrefix}HEAD`)?.[2]?.slice(remotePrefix.length);
  const current = rows.find(([, , , mark]) => mark === "*")?.[0]?.slice("refs/heads/".length);
  const defaultBranch = [remoteHead, likelyDefault, ...USUAL_DEFAULTS, current].find(
    (name) => name && (local.has(name) || fetched.has(name)),
  );
  if (defaultBranch) return { remote, remoteHead, defaultBranch, local, fetched };
  throw new ToolError("CONFLICT", "The repository has no branch to start from.", {
    next: "Make a first commit, with git.commit.",
  });
}

/** A git for one command that talks to the remote. It gives up if that takes too long. */
export const remoteGit = ({ repository }: TaskServices): Git =>
  gitIn(repository.main, AbortSignal.timeout(FETCH_TIMEOUT_MS), NO_MAINTENANCE);

/** Fetches one branch and updates `branches.fetched`. A failure is returned as a warning, so work goes on offline. */
export async function fetchBranch(
  services: TaskServices,
  branches: Branches,
  name: string,
  flags: string[] = [],
): Promise<string[]> {
  const { remote } = branches;
  if (!remote) return [];
  const git = mainGit(services);
  const tracking = `refs/remotes/${remote}/${name}`;
  const args = [...FETCH, ...flags, "--", branches.source ?? remote, `+refs/heads/${name}:${tracking}`];
  const fetch = () =>
    remoteGit(services)
      .attempt(args)
      .catch(() => undefined);
  const result = await services.locks.hold("fetch", fetch, services.signal);
  const commit = await resolveCommit(git, tracking);
  if (commit) branches.fetched.set(name, commit);
  if (result?.exitCode === 0 || result?.stderr.text.includes("couldn't find remote ref")) return [];
  const cause = tooOld(await gitVersion(git)) ?? result?.stderr.text.trim().split("\n")[0] ?? "it took too long";
  return [`${name} could not be fetched, so it may be out of date: ${clip(cause, 200)}`];
}

/** Like `fetchBranch`, for several branches. */
async function fetchBranches(services: TaskServices, branches: Branches, names: string[]): Promise<string[]> {
  return (await Promise.all(names.map((name) => fetchBranch(services, branches, name)))).flat();
}

/** Fetches the target branch of each task that has been pushed, because its pull request may have been merged. */
export async function fetchTargets(services: TaskServices, tasks: Task[]): Promise<string[]> {
  const branches = await readBranches(services);
  const targets = new Set((await pushedTasks(services, tasks)).map(({ target }) => target));
  return fetchBranches(services, branches, [...targets]);
}

/** The tasks that have been pushed to any remote, by toolcrib or with plain git. */
export async function pushedTasks(services: TaskServices, tasks: Task[]): Promise<Task[]> {
  const refs = await mainGit(services).output(["for-each-ref", "--format=%(refname:lstrip=3)", "refs/remotes"]);
  const names = new Set(refs.split("\n"));
  return tasks.filter(({ pullRequest, leaseCommit, branch }) => pullRequest || leaseCommit || names.has(branch));
}

/** The commit that new work on the branch `name` starts from: the local branch's, or the remote's. */
export async function tipOf(services: TaskServices, branches: Branches, name: string): Promise<string> {
  const git = mainGit(services);
  const local = branches.local.get(name);
  const fetched = branches.fetched.get(name);
  if (!local || !fetched || local === fetched) {
    const only = local ?? fetched;
    if (only) return only;
    throw new ToolError("NOT_FOUND", `There is no branch ${name}.`, { next: "Ask the user to restore it." });
  }
  if (await isAncestor(git, local, fetched)) return fetched;
  // The local branch has unpushed commits. On the default branch those are a person's own, so start from the remote's,
  // unless they include a merged task, which new work must not lose.
  const [merged] = name === branches.defaultBranch ? await services.store.tasks.mergedInto(name, 1) : [];
  const holdsTasks =
    merged?.mergedCommit &&
    (await isAncestor(git, merged.mergedCommit, local)) &&
    !(await isAncestor(git, merged.mergedCommit, fetched));
  return name !== branches.defaultBranch || holdsTasks ? local : fetched;
}

/** Returns a warning if the remote's branch `name` has commits that `commit` lacks. */
export async function missingFromRemote(
  services: TaskServices,
  { remote, fetched }: Branches,
  name: string,
  commit: string,
): Promise<string[]> {
  const theirs = fetched.get(name);
  if (!theirs || (await isAncestor(mainGit(services), theirs, commit))) return [];
  return [
    `${remote}/${name} has commits that the local ${name} lacks. task.sync {"from":"${remote}/${name}"} brings them in.`,
  ];
}

/** Returns a warning if a task that starts at `commit` lacks unpushed commits of the branch `name`. */
export async function missingFromLocal(
  services: TaskServices,
  { local }: Branches,
  name: string,
  commit: string,
): Promise<string[]> {
  const own = local.get(name);
  if (!own || own === commit || (await isAncestor(mainGit(services), own, commit))) return [];
  return [
    `This task lacks the unpushed commits of ${name}. If it needs them, task.sync {"from":"${name}"} brings them in.`,
  ];
}

export function streamNames({ local, fetched }: Branches): string[] {
  const names = [...local.keys(), ...fetched.keys()].filter((name) => name.startsWith(STREAM_PREFIX));
  return [...new Set(names.map((name) => name.slice(STREAM_PREFIX.length)))].sort();
}

/** Strips the remote's name: `origin/main` becomes `main`. */
export const withoutRemote = ({ remote }: Branches, name: string): string =>
  name.startsWith(`${remote}/`) ? name.slice(`${remote}/`.length) : name;

export const bareStreamName = (name: string): string => name.trim().replace(/^stream\//, "");

/** The stream's name without `stream/`. Throws, with suggestions, if there is no such stream. */
export function existingStream(branches: Branches, given: string): string {
  const name = bareStreamName(given);
  const known = streamNames(branches);
  if (known.includes(name)) return name;
  const near = nearest(name, known);
  throw new ToolError(
    "NOT_FOUND",
    `There is no stream "${clip(name, 100)}".${near.length > 0 ? ` Did you mean ${near.join(" or ")}?` : ""}`,
    { next: "See stream.list, or make it with stream.start." },
  );
}
