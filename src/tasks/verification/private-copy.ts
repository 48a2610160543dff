import { constants, mkdirSync, symlinkSync } from "node:fs";
import { cp } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { entryAt } from "../../base/files/paths.js";
import { gitIn, resolveCommit } from "../../base/git/git.js";
import type { Check } from "../../base/settings/checks.js";
import { MIB } from "../../base/text.js";
import type { TaskServices, Workplace } from "../services.js";
import { entriesOutsideGit, pathsOfTree } from "../worktree/outside-git.js";
import { runChecks } from "../worktree/run-commands.js";
import { withTempWorktree } from "../worktree/setup.js";

/** Copies an entry of one worktree to another. A very large file is only linked, since checks are unlikely to write it. */
async function copyEntry(from: string, to: string, maxBytes: number): Promise<void> {
  const filter = (source: string, target: string) => {
    const entry = entryAt(source);
    if (!entry || basename(source) === ".git") return false;
    if (entry.isDirectory()) return true;
    if (entry.size <= maxBytes) return entry.isFile() || entry.isSymbolicLink();
    mkdirSync(dirname(target), { recursive: true });
    symlinkSync(source, target);
    return false;
  };
  await cp(from, to, {
    recursive: true,
    verbatimSymlinks: true,
    preserveTimestamps: true,
    mode: constants.COPYFILE_FICLONE,
    filter,
  });
}

/**
 * Runs `commands` in a copy of the workplace that nobody else can change. The copy has exactly `tree`, and the
 * workplace's own ignored files, ports and variables. Returns undefined if the repository has no commit to start from.
 */
export async function runInPrivateCopy(services: TaskServices, workplace: Workplace, tree: string, commands: Check[]) {
  const { locks, signal, settings } = services;
  const git = gitIn(workplace.path, signal);
  const head = await resolveCommit(git, "HEAD");
  if (!head) return undefined;
  services.progress("Running the checks again in a private copy, since files were touched while they ran");
  const run = async ({ path }: Workplace) => {
    await gitIn(path, signal).output(["read-tree", "--reset", "-u", "--no-recurse-submodules", tree]);
    const inTree = await pathsOfTree(git, tree);
    const submodules = inTree.filter((entry) => entryAt(join(path, entry))?.isDirectory());
    for (const entry of [...submodules, ...(await entriesOutsideGit(git, inTree))])
      await copyEntry(join(workplace.path, entry), join(path, entry), settings.checkpoints.file_megabytes * MIB);
    return runChecks(services, { ...workplace, path }, commands, { stopAtFailure: true });
  };
  const name = `copy of ${workplace.path}`;
  return locks.hold(name, () => withTempWorktree(services, name, head, run), signal);
}
