import { ToolError } from "../../../base/errors.js";
import { checkBranchName, FETCH, isAncestor, registeredWorktrees } from "../../../base/git/branches.js";
import { type Git, gitFailure, gitIn, NO_HOOKS, resolveCommit } from "../../../base/git/git.js";
import { pushDestination, pushRemoteOf } from "../../../base/git/remotes.js";
import { LISTING_FILE } from "../pages/listing.js";
import type { Design } from "../pages/render.js";
import type { Destination } from "./destination.js";
import { commitFiles, filesAt } from "./git-files.js";
import { planRelease } from "./release.js";

const MAX_ATTEMPTS = 4;
const GIT_CONFIG = [NO_HOOKS, "core.splitIndex=false", "core.sparseCheckout=false", "gc.auto=0"];
const LOST_RACE = /\[rejected\]|cannot lock ref|failed to update ref|incorrect old value|reference already exists/;

async function requirePublishableBranch(git: Git, branch: string): Promise<void> {
  await checkBranchName(git, branch, ["HEAD"]);
  if (!(await registeredWorktrees(git)).some((worktree) => worktree.branch === branch)) return;
  throw new ToolError("CONFLICT", `${branch} is checked out, and publishing never moves such a branch.`, {
    next: 'Use another branch, such as gh-pages, or publish to "folder:PATH" and commit that.',
  });
}

async function fetchTip(git: Git, remote: string, branch: string): Promise<string | undefined> {
  const tracking = `refs/remotes/${remote}/${branch}`;
  const result = await git.attempt([
    ...FETCH,
    "--",
    await pushDestination(git, remote),
    `+refs/heads/${branch}:${tracking}`,
  ]);
  if (result.exitCode === 0) return resolveCommit(git, tracking);
  if (result.stderr.text.includes("couldn't find remote ref")) return undefined;
  throw gitFailure("fetch", result);
}

export async function branchDestination(
  branch: string,
  root: string,
  signal: AbortSignal,
  gitForPush: () => Promise<Git>,
): Promise<Destination> {
  const git = gitIn(root, signal, GIT_CONFIG);
  const ref = `refs/heads/${branch}`;
  await requirePublishableBranch(git, branch);
  const remote = await pushRemoteOf(git, branch);

  async function readState(design: Design) {
    const local = await resolveCommit(git, ref);
    const remoteTip = remote && (await fetchTip(git, remote, branch));
    const base = remoteTip ?? local;
    return { local, remoteTip, base, release: await planRelease(design, filesAt(git, base, signal)) };
  }

  /** Pushes `commit` to the remote `to`. Returns false if someone else moved the branch first. */
  async function push(to: string, commit: string): Promise<boolean> {
    const gitWithHooks = await gitForPush();
    const result = await gitWithHooks.attempt(["push", "--quiet", "--no-follow-tags", "--", to, `${commit}:${ref}`]);
    if (result.exitCode !== 0 && !LOST_RACE.test(result.stderr.text)) throw gitFailure("push", result);
    return result.exitCode === 0;
  }

  /** Fast-forwards the local branch to `commit`, if the branch is still at `local`. Returns whether that worked. */
  async function advance(local: string | undefined, commit: string): Promise<boolean> {
    await requirePublishableBranch(git, branch);
    if (local && !(await isAncestor(git, local, commit))) return false;
    return (await git.attempt(["update-ref", "-m", "design.publish", ref, commit, local ?? ""])).exitCode === 0;
  }

  return {
    async footprint() {
      const local = remote && (await resolveCommit(git, ref));
      const hasOtherWork =
        local &&
        !(await fetchTip(git, remote, branch)) &&
        (await filesAt(git, local, signal)(LISTING_FILE)) === undefined;
      return {
        grant: `publish designs to the branch ${branch}`,
        ...(hasOtherWork && { concern: `it would push the local ${branch}, which holds other work` }),
      };
    },
    async plan(design) {
      const { local, remoteTip, release } = await readState(design);
      if (!remote) return { release, description: `the local branch ${branch} (there is no remote to push to)` };
      const address = (await git.output(["remote", "get-url", "--push", "--", remote])).trim();
      const history = local && !remoteTip ? `, with all its unpushed commits up to ${local.slice(0, 12)}` : "";
      return { release, description: `the branch ${branch}, pushed to ${remote} (${address})${history}` };
    },
    async publish(design) {
      for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        const { local, remoteTip, base, release } = await readState(design);
        const message = `Publish ${design.name}, version ${release.version}`;
        const commit = base && release.files.size === 0 ? base : await commitFiles(git, base, release.files, message);
        const pushed = remote !== undefined && commit !== remoteTip;
        if (pushed && !(await push(remote, commit))) continue;
        const advanced = await advance(local, commit);
        if (!remote && !advanced) continue;
        const warnings = [
          ...(remote ? [] : [`The repository has no remote, so ${branch} was not pushed.`]),
          ...(advanced ? [] : [`The local ${branch} was left as it is: it has commits that ${remote} lacks.`]),
        ];
        return { release, where: { branch, commit, remote: remote ?? null, pushed }, warnings };
      }
      throw new ToolError(
        "CONFLICT",
        `${branch} could not be moved in ${MAX_ATTEMPTS} tries: others are changing it.`,
        {
          next: "Repeat the call.",
        },
      );
    },
  };
}
