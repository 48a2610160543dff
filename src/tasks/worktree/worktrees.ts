import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { namesIn, realLocation } from "../../base/files/paths.js";
import { userStateFolder } from "../../base/files/state-folders.js";
import { registeredWorktrees } from "../../base/git/branches.js";
import { gitIn } from "../../base/git/git.js";
import { sha256 } from "../../base/hash.js";
import { expandHome } from "../../base/process/which.js";
import { mainGit, type Workshop } from "../services.js";

/** Outside the repository, where a task cannot resolve the main checkout's packages, and `git clean` cannot reach it. */
export function worktreePath({ repository, settings, stateFolder }: Workshop, name: string): string {
  const own = join(userStateFolder(), "worktrees", `${basename(repository.main)}-${sha256(stateFolder).slice(0, 8)}`);
  return realLocation(
    join(settings.tasks.root ? resolve(repository.main, expandHome(settings.tasks.root)) : own, name),
  );
}

/** Whether toolcrib made the worktree at `path`, and not a host or a person. */
export const isOwnWorktree = (workshop: Workshop, path: string): boolean =>
  dirname(realLocation(path)) === dirname(worktreePath(workshop, "any"));

/** Git's own folder for the worktree at `path`, also where the worktree itself is gone. */
export function adminFolderOf({ repository }: Workshop, path: string): string | undefined {
  const all = join(repository.git?.commonDir ?? "", "worktrees");
  const pointsHere = (folder: string) =>
    existsSync(join(folder, "gitdir"))
      ? resolve(folder, readFileSync(join(folder, "gitdir"), "utf8").trim()) === join(path, ".git")
      : basename(folder) === basename(path);
  return namesIn(all)
    .map((name) => join(all, name))
    .find(pointsHere);
}

/** `where` ends the arguments of `git worktree add`. Only registering takes turns; the files are written side by side. */
export async function addWorktree(workshop: Workshop, path: string, flags: string[], where: string): Promise<void> {
  mkdirSync(dirname(path), { recursive: true });
  await workshop.locks.hold(
    "worktrees",
    () => mainGit(workshop).output(["worktree", "add", "--quiet", "--no-checkout", ...flags, path, where]),
    workshop.signal,
  );
  await gitIn(path, workshop.signal).output(["reset", "--hard", "--quiet", "--no-recurse-submodules"]);
}

/** Deletes a worktree in whatever state it is. Not `git worktree prune`, which would forget a person's unmounted ones too. */
export async function removeWorktree(workshop: Workshop, path: string): Promise<void> {
  const gone = { recursive: true, force: true, maxRetries: 5 };
  await rm(path, gone);
  await workshop.locks.hold("worktrees", async () => {
    const admin = adminFolderOf(workshop, path);
    if (admin) await rm(admin, gone);
  });
}

/** Where a task's worktree is now, if `git worktree move` has taken it elsewhere. */
export async function movedWorktree(
  workshop: Workshop,
  task: { path: string; branch: string },
): Promise<string | undefined> {
  const [, ...linked] = existsSync(task.path) ? [] : await registeredWorktrees(mainGit(workshop));
  return linked.find(({ path, branch }) => branch === task.branch && existsSync(path))?.path;
}
