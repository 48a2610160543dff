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
import { untrackedAt } from "./untracked-files.js";

/** Git had found nothing in its way, and failed while it wrote: the disk is full, or a filter such as LFS's is broken. */
const WRITE_FAILED =
  /^(error|fatal): .*(unable to (write|create file|create symlink|unlink)|cannot create directory|filter \S+ failed)/m;

/** Git ends with 128 on a fatal error and 129 on wrong usage, so a higher code is taken for a signal's. */
const failedMidway = ({ exitCode, stderr }: ProcessResult) =>
  exitCode > 129 || WRITE_FAILED.test(stderr.text) || DISK_IS_FULL.test(stderr.text);

/**
 * Whether a rebase ended in the middle of a commit. Git counts that commit as done, so continuing would drop it. Where
 * git stops on purpose it keeps the commit's message, or has been told to by `break` or `exec`.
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

/** Makes the files as HEAD has them, except that those in `absent` are only removed. */
async function restoreFiles(git: Git, files: string[], absent: (file: string) => boolean): Promise<boolean> {
  if (files.length === 0) return true;
  // Removing them all first makes the room that is needed.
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
 * Runs a `git merge` of `commit`, and undoes one that fails while it writes. Git leaves such a merge half done, with
 * files cut short, and they would pass for someone's uncommitted work.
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

  // Git writes over no file that holds uncommitted work, so these held none.
  const written = files.filter((file) => fingerprintOf(join(git.root, file)) !== before.get(file));
  const undone = await restoreFiles(git, written, (file) => !before.get(file));
  throw undoneError(git, gitFailure("merge", result), "Nothing was merged.", undone);
}

/** The files that undoing a rebase may remove: those in its commits, but none that is on disk and untracked before it. */
async function touchedByRebase(git: Git, ref: string, onto: string): Promise<Set<string>> {
  const lists = await Promise.all([
    git.output(["diff-tree", "-r", ...PATHS_ONLY, onto, ref, "--"]),
    git.output(["log", "-m", ...PATHS_ONLY, "--format=", `${onto}..${ref}`, "--"]),
  ]);
  const files = new Set(lists.flatMap(pathsIn));
  for (const file of await untrackedAt(git, [...files])) files.delete(file);
  return files;
}

/**
 * As `mergeWhole`, for a `git rebase` of `branch`, which starts from a clean worktree. It does without `--abort`, which
 * may fail for the same cause as the rebase.
 */
export async function rebaseOrUndo(git: Git, branch: string, onto: string, args: string[]): Promise<ProcessResult> {
  const ref = `refs/heads/${branch}`;
  const touched = await touchedByRebase(git, ref, onto);
  const result = await git.attempt(args, { outlive: true });
  if (result.exitCode === 0) return result;
  const { inProgress } = operationInProgress(git);
  if (!(inProgress ? rebaseWasInterrupted(git) : failedMidway(result))) return result;
  const failure = gitFailure("rebase", result);

  // Resolving a conflict may have brought in other files, and those are in a commit by now.
  const committed = await git.output(["diff-tree", "-r", ...PATHS_ONLY, "--diff-filter=d", ref, "HEAD", "--"]);
  for (const file of pathsIn(committed)) touched.add(file);
  const written = async () => (await readStatus(git)).files.filter(({ path }) => touched.has(path));
  const pathsOf = (files: ChangedFile[]) => files.map(({ path }) => path);
  const reached = await resolveCommit(git, "HEAD");
  remove(git, pathsOf(await written()));
  const succeeds = async (...command: string[]) => (await git.attempt(command)).exitCode === 0;
  // The rebase's state goes last: without it, what is left of the rebase would pass for uncommitted work.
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
