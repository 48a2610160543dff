import { join } from "node:path";
import { ToolError } from "../../base/errors.js";
import { withTempFolder } from "../../base/files/temp-folder.js";
import { checkBranchName } from "../../base/git/branches.js";
import { gitFailure, gitIn, NO_HOOKS, resolveCommit } from "../../base/git/git.js";
import { bareStreamName, existingStream, fetchBranches, readBranches, STREAM_PREFIX, tipOf } from "../branches.js";
import { mainGit, type TaskServices } from "../services.js";
import { definingFiles, scriptsDiffer, usesScripts, verifyChecks } from "../verification/detect.js";
import { hasPassedCleanly, treeOf } from "../verification/evidence.js";
import { verifyTree } from "../verification/verification.js";
import { failureText, summarize } from "../worktree/run-commands.js";
import { prepareWorktree } from "../worktree/setup.js";
import type { Workplace } from "../worktree/workplace.js";
import { mergeInto } from "./merge-queue.js";
import { teamRemote } from "./team-branch.js";

/** Creates a stream, which is only a branch named `stream/NAME`. If the stream exists already, it is reused. */
export async function startStream(services: TaskServices, given: string) {
  const git = mainGit(services);
  const name = bareStreamName(given);
  const branch = STREAM_PREFIX + name;
  await checkBranchName(git, branch);
  const branches = await readBranches(git);
  if (branches.local.has(branch)) return { name, branch, created: false };
  const warnings = await fetchBranches(services, branches, [branches.defaultBranch, branch]);
  const start = branches.fetched.get(branch) ?? (await tipOf(services, branches, branches.defaultBranch));
  const result = await git.attempt(["update-ref", `refs/heads/${branch}`, start, ""]);
  if (result.exitCode !== 0 && !(await resolveCommit(git, `refs/heads/${branch}`)))
    throw gitFailure("update-ref", result);
  return {
    name,
    branch,
    created: result.exitCode === 0 && !branches.fetched.has(branch),
    ...(warnings.length > 0 && { warnings }),
  };
}

/** Whether verifying the files at `root` would run scripts that are not the main checkout's. */
function runsOtherScripts({ settings, repository }: TaskServices, root: string): boolean {
  const { checks, redefined } = verifyChecks(settings, repository.main, root);
  const setupUsesScripts = [...settings.tasks.setup, ...settings.tasks.teardown].some(usesScripts);
  return checks.length > 0 && (redefined || (setupUsesScripts && scriptsDiffer(root, repository.main)));
}

/** Whether the stream or the default branch, here or on the remote, has scripts that are not the main checkout's. */
export async function streamHasOtherScripts(services: TaskServices, given: string): Promise<boolean> {
  const git = mainGit(services);
  const { local, fetched, defaultBranch } = await readBranches(git);
  const tips = [STREAM_PREFIX + bareStreamName(given), defaultBranch].flatMap((name) => [
    local.get(name),
    fetched.get(name),
  ]);
  for (const tip of new Set(tips.filter((commit) => commit !== undefined))) {
    const differs = await withTempFolder("scripts", async (folder) => {
      const env = { GIT_WORK_TREE: folder, GIT_INDEX_FILE: join(folder, ".git-index") };
      for (const pathspec of [":(glob)*", ...definingFiles(git.root).filter((file) => file.includes("/"))])
        await git.attempt(["-c", NO_HOOKS, "restore", `--source=${tip}`, "--", pathspec], { env });
      return runsOtherScripts(services, folder);
    });
    if (differs) return true;
  }
  return false;
}

/** Verifies the merged result that is checked out in `workplace`, and throws if it fails. */
async function verifySynced(
  services: TaskServices,
  workplace: Workplace,
  { target, from, mayRunOtherScripts }: { target: string; from: string; mayRunOtherScripts: boolean },
): Promise<void> {
  const { settings, repository, signal } = services;
  const { checks } = verifyChecks(settings, repository.main, workplace.path);
  const tree = await treeOf(gitIn(workplace.path, signal), "HEAD");
  if (checks.length === 0 || (await hasPassedCleanly(services, tree, checks))) return;
  if (!mayRunOtherScripts && runsOtherScripts(services, workplace.path))
    throw new ToolError("CONFLICT", `${from} has just brought new scripts, so it was not merged yet.`, {
      next: "Repeat the call, which verifies the result with those scripts.",
    });
  const refuse = (why: string, data: object | null) =>
    new ToolError("COMMAND_FAILED", `With ${from}, ${target} fails its checks, so that was not merged: ${why}`, {
      next: `Start a task on the stream, task.sync {"from":"${from}"} in it, mend it there, and task.merge.`,
      data,
    });
  const { failed } = await prepareWorktree(services, workplace);
  if (failed) throw refuse(`in its setup, ${summarize([failed])}.`, { text: failureText([failed]) });
  await verifyTree(services, { workplace, checks, task: null, kind: "merge" }).catch((error: unknown) => {
    throw error instanceof ToolError && !signal.aborted ? refuse(error.message, error.data) : error;
  });
}

/** Updates a stream: merges the remote's copy of the stream into it, and then the default branch. */
export async function syncStream(services: TaskServices, given: string, mayRunOtherScripts: boolean) {
  const branches = await readBranches(mainGit(services));
  const name = existingStream(branches, given);
  const target = STREAM_PREFIX + name;
  const base = branches.defaultBranch;
  const warnings = await fetchBranches(services, branches, [target, base]);
  const fallback = branches.fetched.get(target);
  // With a shared store, merges go to the remote's branch, which may lack commits that the local stream has.
  const unshared = (await teamRemote(services)) && branches.local.get(target);
  const sources = [
    ...(unshared ? [[`the local ${target}`, unshared] as const] : []),
    ...(fallback ? [[`${branches.remote}/${target}`, fallback] as const] : []),
    [base, await tipOf(services, branches, base)] as const,
  ];
  let commit = "";
  let upToDate = true;
  for (const [from, source] of sources) {
    const verify = (workplace: Workplace) => verifySynced(services, workplace, { target, from, mayRunOtherScripts });
    const message = `Merge ${from} into ${target}`;
    const result = await mergeInto(services, { target, source, message, fallback, verify });
    if ("conflicts" in result) {
      throw new ToolError(
        "CONFLICT",
        `${target} conflicts with ${from} in ${result.conflicts.join(", ")}, so that was not merged.`,
        {
          next: `Start a task on the stream, task.sync {"from":"${from}"} in it, resolve the conflicts, and task.merge.`,
          data: { files: result.conflicts },
        },
      );
    }
    warnings.push(...result.warnings);
    commit = result.commit;
    upToDate = upToDate && !result.moved;
  }
  return { name, commit, upToDate, ...(warnings.length > 0 && { warnings }) };
}
