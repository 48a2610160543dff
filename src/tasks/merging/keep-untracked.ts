// A merge or a rebase silently overwrites ignored files, in more ways than can be foreseen: by a renamed folder, for
// example. So a sync lets git run, sees in the checkpoint whether it did, and then takes the whole step back.

import { cpSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { ToolError } from "../../base/errors.js";
import { entryAt, namesIn } from "../../base/files/paths.js";
import { withTempFolder } from "../../base/files/temp-folder.js";
import type { Git } from "../../base/git/git.js";
import { gitFile, outputBytes, PATHS_ONLY, pathsIn } from "../../base/git/git.js";
import type { ProcessResult } from "../../base/process/process.js";
import { listPaths } from "../../base/text.js";
import { scanOrRefuse } from "../../checkpoints/checkpoint.js";
import type { History } from "../../checkpoints/history.js";
import { uncancellable } from "../../checkpoints/history.js";
import { isSkipped, knownVersion, netChanges, unkeptFiles } from "../../checkpoints/journal.js";
import { writeVersions } from "../../checkpoints/restoring/write.js";
import { scanCheckout, scanPaths } from "../../checkpoints/scanning/scan.js";
import { isAmong, lineageOf } from "../../checkpoints/scanning/walk.js";
import type { Task } from "../../store/work.js";
import type { TaskServices } from "../services.js";
import { updateSubmodules } from "../worktree/setup.js";

/** What in a worktree's git folder is not the state of a merge or a rebase. */
const NOT_STATE = /^(logs|modules|gitdir|commondir|locked|config\.worktree|.*\.lock)$/;

/** Saves HEAD, the index, the branch and any unfinished merge or rebase. Returns a function that brings them back. */
async function saveGitState(git: Git, branch: string, folder: string): Promise<() => Promise<void>> {
  const dir = gitFile(git, "");
  const stateIn = (parent: string) => namesIn(parent).filter((name) => !NOT_STATE.test(name));
  const copy = (from: string, to: string) => {
    for (const name of stateIn(from))
      cpSync(join(from, name), join(to, name), { recursive: true, preserveTimestamps: true });
  };
  const ref = `refs/heads/${branch}`;
  const tip = (await git.output(["rev-parse", ref])).trim();
  copy(dir, folder);
  return async () => {
    for (const name of stateIn(dir)) if (name !== "HEAD") rmSync(join(dir, name), { recursive: true });
    copy(folder, dir);
    await git.output(["update-ref", "-m", "toolcrib: sync taken back", ref, tip]);
  };
}

const listed = async (git: Git, args: string[]) => pathsIn((await outputBytes(git, args))?.toString() ?? "");
const trackedFiles = (git: Git) => listed(git, ["ls-files", "-z", "--recurse-submodules"]);

/** Returns a test for whether writing one of `paths` destroys a file: one at that path, at a parent, or inside it. */
function inTheWayOf(paths: string[]): (file: string) => boolean {
  const exact = new Set(paths);
  const parents = new Set(paths.flatMap(lineageOf));
  return (file) => parents.has(file) || isAmong(exact, file);
}

const overwriteError = (operation: string, files: string[]) =>
  new ToolError(
    "CONFLICT",
    `The ${operation} would write over files that git does not track here: ${listPaths(files)}.`,
    {
      next: `Nothing has changed. Move them out of the way, repeat the call, and bring back what is needed.${operation === "rebase" ? ' Or merge instead, with {"rebase":false}.' : ""}`,
      data: { files },
    },
  );

/**
 * Makes sure that the untracked files which git might write are kept, even in folders that checkpoints skip. Throws for
 * one that cannot be kept. A renamed folder can lead git to another path, but never to another name.
 */
async function keepFilesAtRisk(history: History, touched: string[], tracked: Set<string>, operation: string) {
  const { root } = history.checkout;
  const isFile = (path: string) => entryAt(join(root, path))?.isDirectory() === false;
  const atRisk = [...new Set(touched.flatMap(lineageOf))].filter((path) => !tracked.has(path) && isFile(path));
  await scanPaths(history, atRisk, { rereads: () => true });
  const names = new Set(touched.flatMap((path) => path.split("/")));
  const unkept = [
    ...atRisk.filter((path) => !knownVersion(history, path)),
    ...unkeptFiles(history).filter((path) => !tracked.has(path) && names.has(basename(path))),
    ...touched.filter((path) => isSkipped(history, path) && !isFile(path) && entryAt(join(root, path))),
  ];
  if (unkept.length > 0) throw overwriteError(operation, [...new Set(unkept)]);
}

export interface GitStep {
  operation: string;
  /** The commit on the other side, from which the step may write files. */
  other: string;
  run(git: Git): Promise<ProcessResult>;
}

/**
 * Runs a step of a merge or a rebase in a task's worktree. If that destroys a file which git did not track, the step is
 * taken back, the file is restored, and this throws. Call it inside `withFiles`.
 */
export function keepingUntracked(services: TaskServices, history: History, task: Task, git: Git, step: GitStep) {
  return withTempFolder("sync", async (folder): Promise<ProcessResult> => {
    const tracked = new Set(await trackedFiles(git));
    const touched = await listed(git, ["log", "-m", "--format=", ...PATHS_ONLY, `HEAD...${step.other}`, "--"]);
    await scanOrRefuse(history);
    await keepFilesAtRisk(history, touched, tracked, step.operation);
    const restoreGitState = await saveGitState(git, task.branch, folder);

    /** The earlier versions of all files that git has written, and of those among them that it did not track. */
    async function inspect() {
      const changes = netChanges(await scanCheckout(uncancellable(history)));
      // A hook or a running server may change ignored files too, so count only the paths that git can have written.
      const isGits = inTheWayOf([...touched, ...(await trackedFiles(git))]);
      const written = changes.filter(({ path }) => tracked.has(path) || isGits(path));
      const targets = written.map(({ path, before }) => ({ path, version: before }));
      const lost = targets.filter(({ path, version }) => version && !tracked.has(path));
      return { lost, targets };
    }

    const result = await step.run(git).catch(async (error: unknown) => {
      // The step has undone itself as far as git can. On a full disk, the checkpoint may be all that is left.
      await inspect()
        .then(({ lost }) => writeVersions(uncancellable(history), lost))
        .catch(() => {});
      throw error;
    });
    // Update the submodules, or the next git.commit would record their old commits again.
    await updateSubmodules(services, task.path);
    const { lost, targets } = await inspect();
    // Git stops by itself at an untracked file that is not ignored, but leaves a rebase half done.
    const blocking = /untracked working tree files would be.*\n((?:\t.*\n)+)/.exec(result.stderr.text)?.[1];
    const files = [...lost.map(({ path }) => path), ...(blocking?.trim().split("\n\t") ?? [])];
    if (files.length === 0) return result;
    await restoreGitState();
    await updateSubmodules(services, task.path);
    await writeVersions(uncancellable(history), targets);
    throw overwriteError(step.operation, files);
  });
}
