import { copyFileSync, existsSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { EXCEPT_TEMPORARY, ONLY_TEMPORARY, writeAtomically } from "../files/atomic.js";
import { withScratchFolder } from "../files/scratch.js";
import {
  type Git,
  type GitOptions,
  gitFile,
  indexUnlocked,
  LITERAL,
  NO_HOOKS,
  pathsIn,
  resolveCommit,
  untrackedFiles,
} from "./git.js";
import { notIgnoredAt } from "./ignored.js";

/** The commit that the branch had before the rebase that is under way, if one is. */
function rebasedFrom(git: Git): string | undefined {
  const path = ["rebase-merge", "rebase-apply"].map((kind) => gitFile(git, `${kind}/orig-head`)).find(existsSync);
  return path && readFileSync(path, "utf8").trim();
}

/** A stopped rebase has the `.gitignore` of an earlier commit, by which the likes of `.env` may pass for new files. */
async function stageNewInRebase(git: Git, from: string, pathspecs: string[], options?: GitOptions): Promise<void> {
  const untracked = await untrackedFiles(git, ["--exclude-standard", "--", ...pathspecs], options);
  const stdin = (await notIgnoredAt(git, from, untracked)).map((file) => LITERAL + file).join("\0");
  if (stdin) await git.output(["add", "--pathspec-from-file=-", "--pathspec-file-nul"], { ...options, stdin });
}

/** Stages every change, but for the temporary files of writes. */
export async function stageEverything(git: Git, options?: GitOptions): Promise<void> {
  const from = rebasedFrom(git);
  await git.output(["add", from ? "--update" : "--all", EXCEPT_TEMPORARY], options);
  if (from) await stageNewInRebase(git, from, [EXCEPT_TEMPORARY], options);
}

/** Stages the changes to such files that git already tracks, above all their removal. There must be one. */
export async function stageTrackedTemporary(git: Git, options?: GitOptions): Promise<void> {
  await git.output(["add", "--update", ONLY_TEMPORARY], options);
}

/** Stages the new files within `pathspecs` for a commit of those, beside which `EXCEPT_TEMPORARY` cannot be used. */
export async function stagePaths(git: Git, pathspecs: string[], options?: GitOptions): Promise<void> {
  if (pathspecs.length === 0) return;
  const from = rebasedFrom(git);
  if (from) await stageNewInRebase(git, from, pathspecs, options);
  else await git.output(["add", "--all", "--", ...pathspecs], options);
  await git.output(["reset", "--quiet", "--", ONLY_TEMPORARY], options);
}

/** Runs `action` with the environment for a throwaway copy of the index. */
export async function withScratchIndex<T>(
  git: Git,
  action: (env: { GIT_INDEX_FILE: string }) => Promise<T>,
): Promise<T> {
  const real = gitFile(git, "index");
  return withScratchFolder("index", (folder) => {
    const copy = join(folder, "index");
    if (existsSync(real)) {
      // Git distrusts entries as new as the index itself. With a later time it would miss a same-second edit.
      const { atime, mtime } = statSync(real);
      copyFileSync(real, copy);
      utimesSync(copy, atime, mtime);
    }
    return action({ GIT_INDEX_FILE: copy });
  });
}

/** Whether something was staged since the index was `before`, that the worktree does not hold, as `git add` would have it. */
function holdsOtherWork(git: Git, before: Buffer | undefined): Promise<boolean> {
  return withScratchIndex(git, async (env) => {
    const entries = async (options?: GitOptions) => pathsIn(await git.output(["ls-files", "--stage", "-z"], options));
    if (before) writeFileSync(env.GIT_INDEX_FILE, before);
    const known = new Set(before && (await entries({ env })));
    const differing = new Set(pathsIn(await git.output(["ls-files", "--modified", "-z"])));
    return (await entries()).some((entry) => !known.has(entry) && differing.has(entry.slice(entry.indexOf("\t") + 1)));
  });
}

/**
 * Runs `stage` and then `commit`. If either fails, puts the index back, so that what a person had staged is not lost;
 * unless HEAD or the index has changed meanwhile, which is a hook's work or someone else's.
 */
export async function stageAndCommit(
  git: Git,
  stage: () => Promise<unknown>,
  commit: () => Promise<unknown>,
  signal: AbortSignal,
): Promise<void> {
  const path = gitFile(git, "index");
  const head = () => resolveCommit(git.unstoppable(), "HEAD");
  const tree = async () => (await git.unstoppable().attempt(["-c", NO_HOOKS, "write-tree"])).stdout.text;
  const read = () => (existsSync(path) ? { bytes: readFileSync(path), stats: statSync(path) } : undefined);
  // What another git is staging now must be in the copy that would be put back.
  await indexUnlocked(git, signal);
  const headBefore = await head();
  const before = read();
  let staged: string | undefined;
  try {
    await stage();
    staged = await tree();
    await commit();
  } catch (error) {
    if ((await head()) !== headBefore || existsSync(`${path}.lock`)) throw error;
    // Staging that failed on a full disk has changed nothing, and nothing could be written.
    if (before ? read()?.bytes.equals(before.bytes) : !read()) throw error;
    const indexHasOtherWork =
      staged === undefined ? await holdsOtherWork(git.unstoppable(), before?.bytes) : (await tree()) !== staged;
    if (indexHasOtherWork) throw error;
    if (!before) rmSync(path, { force: true });
    else {
      writeAtomically(path, before.bytes);
      utimesSync(path, before.stats.atime, before.stats.mtime);
    }
    throw error;
  }
}
