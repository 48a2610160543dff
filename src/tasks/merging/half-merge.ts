import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ToolError } from "../../base/errors.js";
import { entryAt } from "../../base/files/paths.js";
import {
  DISK_IS_FULL,
  type Git,
  gitFailure,
  gitFile,
  LITERAL,
  PATHS_ONLY,
  pathsIn,
  resolveCommit,
} from "../../base/git/git.js";
import { type ChangedFile, operationInProgress, readStatus } from "../../base/git/status.js";
import type { ProcessResult } from "../../base/process/process.js";

/** Git failed while it was writing files: the disk is full, or a filter such as Git LFS is broken. */
const WRITE_FAILED =
  /^(error|fatal): .*(unable to (write|create file|create symlink|unlink)|cannot create directory|filter \S+ failed)/m;

/** Git exits with 128 on a fatal error and 129 on wrong usage, so a higher code means that a signal killed it. */
const failedMidway = ({ exitCode, stderr }: ProcessResult) =>
  exitCode > 129 || WRITE_FAILED.test(stderr.text) || DISK_IS_FULL.test(stderr.text);

/**
 * Whether a rebase died in the middle of a commit. Git counts that commit as done, so `--continue` would drop it. If
 * git stops on purpose, it has either saved the commit's message or just run a `break` or `exec` line.
 */
export function rebaseWasInterrupted(git: Git): boolean {
  const state = (name: string) => gitFile(git, `rebase-merge/${name}`);
  if (!existsSync(state("")) || existsSync(state("message"))) return false;
  const done = existsSync(state("done")) ? readFileSync(state("done"), "utf8") : "";
  return !/^(b|break|x|exec)\b/.test(done.trimEnd().split("\n").at(-1) ?? "");
}

export const ABORT_FIRST = 'task.sync {"abort":true} brings the task back as it was, with all its commits.';

function fingerprintOf(path: string): string | undefined {
  const entry = entryAt(path);
  return entry && !entry.isDirectory() ? `${entry.ino} ${entry.size} ${entry.ctimeMs}` : undefined;
}

function remove({ root }: Git, files: string[]): void {
  for (const path of files.map((file) => join(root, file))) if (fingerprintOf(path)) rmSync(path);
}

/** Resets `files` to their content in HEAD, but only deletes those that are `absent`. Returns whether it worked. */
async function restoreFiles(git: Git, files: string[], absent: (file: string) => boolean): Promise<boolean> {
  if (files.length === 0) return true;
  // Delete them all first, to free space in case the disk is full.
  remove(git, files);
  await git.attempt(["reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", "HEAD"], {
    stdin: files.map((file) => LITERAL + file).join("\0"),
  });
  const stdin = files.filter((file) => !absent(file)).join("\0");
  return (await git.attempt(["checkout-index", "--force", "-z", "--stdin"], { stdin })).exitCode === 0;
}

function undoneError(git: Git, failure: ToolError, outcome: string, isRestored: boolean): ToolError {
  const { code, message, next } = failure;
  return new ToolError(code, `${outcome} ${message}`, {
    next: isRestored ? next : `${next} Files that it left missing or cut short in ${git.root} need git restore first.`,
  });
}

/**
 * Runs a `git merge` of `commit`, and undoes it if it fails while writing files. Git would leave such a merge half
 * done, and the partly written files would look like someone's uncommitted work.
 */
export async function mergeOrUndo(git: Git, commit: string, args: string[]): Promise<ProcessResult> {
  const [head, diff] = await Promise.all([
    resolveCommit(git, "HEAD"),
    git.output(["diff-tree", "-r", "--name-only", "-z", "HEAD", commit, "--"]),
  ]);
  const files = pathsIn(diff);
  const before = new Map(files.map((file) => [file, fingerprintOf(join(git.root, file))]));
  const result = await git.attempt([...args, commit], { outlive: true });
  if (result.exitCode === 0 || !failedMidway(result)) return result;
  const begun = await resolveCommit(git, "MERGE_HEAD");
  if (begun || (await resolveCommit(git, "HEAD")) !== head) return result;

  // Restoring these loses nothing, because git never overwrites a file that has uncommitted changes.
  const written = files.filter((file) => fingerprintOf(join(git.root, file)) !== before.get(file));
  const undone = await restoreFiles(git, written, (file) => !before.get(file));
  throw undoneError(git, gitFailure("merge", result), "Nothing was merged.", undone);
}

/** The files that undoing a rebase may delete: those that its commits touch, except ones that are untracked now. */
async function touchedByRebase(git: Git, ref: string, onto: string): Promise<Set<string>> {
  const lists = await Promise.all([
    git.output(["diff-tree", "-r", ...PATHS_ONLY, onto, ref, "--"]),
    git.output(["log", "-m", ...PATHS_ONLY, "--format=", `${onto}..${ref}`, "--"]),
  ]);
  const tracked = new Set(pathsIn(await git.output(["ls-files", "-z"])));
  return new Set(lists.flatMap(pathsIn).filter((file) => tracked.has(file) || !entryAt(join(git.root, file))));
}

/**
 * Runs a `git rebase` of `branch` from a clean worktree, and undoes it if it fails while writing files. It avoids `git
 * rebase --abort`, which may fail for the same reason as the rebase.
 */
export async function rebaseOrUndo(git: Git, branch: string, onto: string, args: string[]): Promise<ProcessResult> {
  const ref = `refs/heads/${branch}`;
  const touched = await touchedByRebase(git, ref, onto);
  const result = await git.attempt(args, { outlive: true });
  if (result.exitCode === 0) return result;
  const { inProgress } = await operationInProgress(git);
  if (!(inProgress ? rebaseWasInterrupted(git) : failedMidway(result))) return result;
  const failure = gitFailure("rebase", result);

  // Resolving an earlier conflict may have added other files. Those are committed, so they can be deleted too.
  const committed = await git.output(["diff-tree", "-r", ...PATHS_ONLY, "--diff-filter=d", ref, "HEAD", "--"]);
  for (const file of pathsIn(committed)) touched.add(file);
  const written = async () => (await readStatus(git)).files.filter(({ path }) => touched.has(path));
  const pathsOf = (files: ChangedFile[]) => files.map(({ path }) => path);
  const reached = await resolveCommit(git, "HEAD");
  remove(git, pathsOf(await written()));
  const succeeds = async (...command: string[]) => (await git.attempt(command)).exitCode === 0;
  // Remove git's rebase state last. Without it, the rebase's leftovers would look like uncommitted work.
  const isBack = (await succeeds("symbolic-ref", "HEAD", ref)) && (await succeeds("reset", "--quiet"));
  if (!isBack && inProgress)
    throw new ToolError(failure.code, `The rebase broke off, and could not be undone yet. ${failure.message}`, {
      next: `Once the cause is mended, ${ABORT_FIRST}`,
    });
  await git.attempt(["rebase", "--quit"]);

  const files = await written();
  const absent = new Set(pathsOf(files.filter(({ status }) => status === "untracked")));
  const undone = await restoreFiles(git, pathsOf(files), (file) => absent.has(file));
  const resolved = args.includes("--continue") ? ` What had been resolved is in the commit ${reached}.` : "";
  throw undoneError(git, failure, `The rebase was undone.${resolved}`, undone);
}
