import { copyFileSync, existsSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { EXCEPT_TEMPORARY, ONLY_TEMPORARY, writeAtomically } from "../files/atomic.js";
import { withTempFolder } from "../files/temp-folder.js";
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
import { addCommand } from "./sparse.js";

/** If a rebase is in progress, returns the commit that the branch pointed to before it started. */
function rebasedFrom(git: Git): string | undefined {
  const path = ["rebase-merge", "rebase-apply"].map((kind) => gitFile(git, `${kind}/orig-head`)).find(existsSync);
  return path && readFileSync(path, "utf8").trim();
}

/**
 * Filters new files down to those that may be staged. During a rebase the checked-out `.gitignore` may be an earlier
 * commit's, which could let in private files, so this also drops what the branch ignored before the rebase.
 */
export async function stageable(git: Git, untracked: string[]): Promise<string[]> {
  const from = rebasedFrom(git);
  return from ? notIgnoredAt(git, from, untracked) : untracked;
}

const FROM_STDIN = ["--pathspec-from-file=-", "--pathspec-file-nul"];

/** Stages exactly these files. */
export async function stageFiles(git: Git, files: string[], options?: GitOptions): Promise<void> {
  const stdin = files.map((file) => LITERAL + file).join("\0");
  if (stdin) await git.output([...(await addCommand(git)), ...FROM_STDIN], { ...options, stdin });
}

/** Pathspecs that leave out toolcrib's temporary files, and `files`. Use them without any other pathspec. */
export const allExcept = (files: string[]): string[] => [
  EXCEPT_TEMPORARY,
  ...files.map((file) => `:(exclude,literal)${file}`),
];

/** Stages every change, except to the files in `except` and to toolcrib's temporary files. */
export async function stageEverything(git: Git, except: string[], options?: GitOptions): Promise<void> {
  const isRebasing = rebasedFrom(git) !== undefined;
  const stdin = allExcept(except).join("\0");
  await git.output([...(await addCommand(git)), isRebasing ? "--update" : "--all", ...FROM_STDIN], {
    ...options,
    stdin,
  });
  if (!isRebasing) return;
  const untracked = await untrackedFiles(git, ["--exclude-standard", "--", ...allExcept(except)], options);
  await stageFiles(git, await stageable(git, untracked), options);
}

/** Stages changes, mostly deletions, to toolcrib's temporary files that git tracks. Fails if git tracks none. */
export async function stageTrackedTemporary(git: Git, options?: GitOptions): Promise<void> {
  await git.output([...(await addCommand(git)), "--update", ONLY_TEMPORARY], options);
}

/** Runs `action` with environment variables that point git at a temporary copy of the index. */
export async function withTempIndex<T>(git: Git, action: (env: { GIT_INDEX_FILE: string }) => Promise<T>): Promise<T> {
  const real = gitFile(git, "index");
  return withTempFolder("index", (folder) => {
    const copy = join(folder, "index");
    if (existsSync(real)) {
      // Keep the index's timestamp. Git rechecks files that are as new as the index, so a later time would hide an edit
      // that was made in the same second.
      const { atime, mtime } = statSync(real);
      copyFileSync(real, copy);
      utimesSync(copy, atime, mtime);
    }
    return action({ GIT_INDEX_FILE: copy });
  });
}

/**
 * Whether someone else has staged work since the index had the content `before`. The sign is a new entry that differs
 * from the file on disk, which our own `git add` would not have made.
 */
function holdsOtherWork(git: Git, before: Buffer | undefined): Promise<boolean> {
  return withTempIndex(git, async (env) => {
    const entries = async (options?: GitOptions) => pathsIn(await git.output(["ls-files", "--stage", "-z"], options));
    if (before) writeFileSync(env.GIT_INDEX_FILE, before);
    const known = new Set(before && (await entries({ env })));
    const differing = new Set(pathsIn(await git.output(["ls-files", "--modified", "-z"])));
    return (await entries()).some((entry) => !known.has(entry) && differing.has(entry.slice(entry.indexOf("\t") + 1)));
  });
}

/**
 * Runs `stage` and then `commit`. If either fails, restores the index, so that what a person had staged is not lost.
 * The index is left alone if a hook or someone else has changed it or HEAD in the meantime.
 */
export async function stageAndCommit(
  git: Git,
  stage: () => Promise<unknown>,
  commit: () => Promise<unknown>,
  signal: AbortSignal,
): Promise<void> {
  const path = gitFile(git, "index");
  const head = () => resolveCommit(git.uncancellable(), "HEAD");
  const tree = async () => (await git.uncancellable().attempt(["-c", NO_HOOKS, "write-tree"])).stdout.text;
  const read = () => (existsSync(path) ? { bytes: readFileSync(path), stats: statSync(path) } : undefined);
  // Wait for any other git process, so that the saved copy of the index includes what that process is staging.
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
    // If the index is unchanged, do not rewrite it. Staging may have failed on a full disk, and so would the write.
    if (before ? read()?.bytes.equals(before.bytes) : !read()) throw error;
    const indexHasOtherWork =
      staged === undefined ? await holdsOtherWork(git.uncancellable(), before?.bytes) : (await tree()) !== staged;
    if (indexHasOtherWork) throw error;
    if (!before) rmSync(path, { force: true });
    else {
      writeAtomically(path, before.bytes);
      utimesSync(path, before.stats.atime, before.stats.mtime);
    }
    throw error;
  }
}
