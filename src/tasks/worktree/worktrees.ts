import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { namesIn, realLocation } from "../../base/files/paths.js";
import { registeredWorktrees } from "../../base/git/branches.js";
import { type Git, gitFile, gitIn } from "../../base/git/git.js";
import { MADE_FROM } from "../../base/git/main-checkout.js";
import { mayBeSparse, sparsePatternsFile } from "../../base/git/sparse.js";
import { sha256 } from "../../base/hash.js";
import { expandHome } from "../../base/process/which.js";
import { userStateFolder } from "../../base/state-folders.js";
import { mainGit, type TaskServices } from "../services.js";
import { shareFilterState } from "./filter-state.js";

/**
 * The path for a new worktree. By default it is outside the repository, so that a task cannot import the main
 * checkout's packages, and `git clean` cannot delete it.
 */
export function worktreePath({ repository, settings, stateFolder }: TaskServices, name: string): string {
  const own = join(userStateFolder(), "worktrees", `${basename(repository.main)}-${sha256(stateFolder).slice(0, 8)}`);
  return realLocation(
    join(settings.tasks.root ? resolve(repository.main, expandHome(settings.tasks.root)) : own, name),
  );
}

/** Whether toolcrib made the worktree at `path`, and not a host or a person. */
export const isOwnWorktree = (services: TaskServices, path: string): boolean =>
  dirname(realLocation(path)) === dirname(worktreePath(services, "any"));

/** The folder `.git/worktrees/NAME` of the worktree at `path`. It is found even if the worktree itself is gone. */
export function adminFolderOf({ repository }: TaskServices, path: string): string | undefined {
  const all = join(repository.git?.commonDir ?? "", "worktrees");
  const pointsHere = (folder: string) =>
    existsSync(join(folder, "gitdir"))
      ? resolve(folder, readFileSync(join(folder, "gitdir"), "utf8").trim()) === join(path, ".git")
      : basename(folder) === basename(path);
  return namesIn(all)
    .map((name) => join(all, name))
    .find(pointsHere);
}

/**
 * A temporary worktree checks a whole commit, so it must not inherit the main checkout's cone. In a partial clone it keeps
 * the cone, since the rest would have to be downloaded.
 */
async function leaveSparseCheckout(git: Git): Promise<void> {
  if (!mayBeSparse(git)) return;
  const promisors = await git.attempt(["config", "--get-regexp", "^remote\\..*\\.promisor$"]);
  if (promisors.exitCode !== 0) await rm(sparsePatternsFile(git));
}

/** Adds a worktree at the branch or commit `where`. Only registering it takes the lock; checkouts run in parallel. */
export async function addWorktree(services: TaskServices, path: string, flags: string[], where: string): Promise<void> {
  mkdirSync(dirname(path), { recursive: true });
  await services.locks.hold(
    "worktrees",
    () => mainGit(services).output(["worktree", "add", "--quiet", "--no-checkout", ...flags, path, where]),
    services.signal,
  );
  const git = gitIn(path, services.signal);
  writeFileSync(gitFile(git, MADE_FROM), `${services.repository.main}\n`);
  await shareFilterState(services.repository, git);
  if (flags.includes("--detach")) await leaveSparseCheckout(git);
  await git.output(["reset", "--hard", "--quiet", "--no-recurse-submodules"]);
}

/** Deletes a worktree in any state. It avoids `git worktree prune`, which also forgets worktrees on unmounted disks. */
export async function removeWorktree(services: TaskServices, path: string): Promise<void> {
  const gone = { recursive: true, force: true, maxRetries: 5 };
  await rm(path, gone);
  await services.locks.hold("worktrees", async () => {
    const admin = adminFolderOf(services, path);
    if (admin) await rm(admin, gone);
  });
}

/** Where a task's worktree is now, if `git worktree move` has taken it elsewhere. */
export async function movedWorktree(
  services: TaskServices,
  task: { path: string; branch: string },
): Promise<string | undefined> {
  const [, ...linked] = existsSync(task.path) ? [] : await registeredWorktrees(mainGit(services));
  return linked.find(({ path, branch }) => branch === task.branch && existsSync(path))?.path;
}
