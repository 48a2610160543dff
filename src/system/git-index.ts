import { copyFileSync, existsSync, mkdtempSync, readFileSync, rmSync, statSync, utimesSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { EXCEPT_TEMPORARY, ONLY_TEMPORARY, writeAtomically } from "./atomic.js";
import { type Git, type GitOptions, gitFile, indexUnlocked, NO_HOOKS, resolveCommit } from "./git.js";

/** Stages every change, but for the temporary files of writes. */
export async function stageEverything(git: Git, options?: GitOptions): Promise<void> {
  await git.output(["add", "--all", EXCEPT_TEMPORARY], options);
}

/** Stages the changes to such files that git already tracks, above all their removal. There must be one. */
export async function stageTrackedTemporary(git: Git, options?: GitOptions): Promise<void> {
  await git.output(["add", "--update", ONLY_TEMPORARY], options);
}

/** As `stageEverything`, within `pathspecs`, beside which `EXCEPT_TEMPORARY` cannot be used. */
export async function stagePaths(git: Git, pathspecs: string[], options?: GitOptions): Promise<void> {
  if (pathspecs.length === 0) return;
  await git.output(["add", "--all", "--", ...pathspecs], options);
  await git.output(["reset", "--quiet", "--", ONLY_TEMPORARY], options);
}

/** Runs `action` with the environment for a throwaway copy of the index. */
export async function withScratchIndex<T>(git: Git, action: (env: NodeJS.ProcessEnv) => Promise<T>): Promise<T> {
  const real = gitFile(git, "index");
  const folder = mkdtempSync(join(tmpdir(), "toolcrib-index-"));
  const copy = join(folder, "index");
  try {
    if (existsSync(real)) {
      // Git distrusts entries as new as the index itself. With a later time it would miss a same-second edit.
      const { atime, mtime } = statSync(real);
      copyFileSync(real, copy);
      utimesSync(copy, atime, mtime);
    }
    return await action({ GIT_INDEX_FILE: copy });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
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
  const [headBefore, before] = [await head(), read()];
  let staged: string | undefined;
  try {
    await stage();
    staged = await tree();
    await commit();
  } catch (error) {
    if ((await head()) !== headBefore || existsSync(`${path}.lock`)) throw error;
    if (staged !== undefined && (await tree()) !== staged) throw error;
    if (!before) rmSync(path, { force: true });
    // Staging that failed on a full disk has changed nothing, and nothing could be written.
    else if (!read()?.bytes.equals(before.bytes)) {
      writeAtomically(path, before.bytes);
      utimesSync(path, before.stats.atime, before.stats.mtime);
    }
    throw error;
  }
}
