import { cpSync } from "node:fs";
import { join } from "node:path";
import { entryAt } from "../../base/files/paths.js";
import { basesOf, matchPatterns } from "../../base/files/patterns.js";
import { readSmallText } from "../../base/formats/small-text.js";
import { type Git, LITERAL, untrackedFiles } from "../../base/git/git.js";
import { mainGit, type TaskServices } from "../services.js";

const INCLUDE_FILE = ".worktreeinclude";

export const hasIncludeFile = ({ repository }: TaskServices): boolean =>
  entryAt(join(repository.main, INCLUDE_FILE)) !== undefined;

async function untracked(git: Git, ...flags: string[]): Promise<string[]> {
  return (await untrackedFiles(git, flags)).flatMap((file) => file.replace(/\/$/, "") || []);
}

/** The paths that git ignores in a checkout. An ignored folder is one entry, without its content. */
export const allIgnored = (git: Git): Promise<string[]> =>
  untracked(git, "--exclude-standard", "--ignored", "--directory");

/** The ignored files and folders that match `patterns`. An ignored folder is searched only if a pattern names it. */
export async function ignoredFiles(git: Git, patterns: string[]): Promise<string[]> {
  if (patterns.length === 0) return [];
  const wanted = matchPatterns(patterns);
  const ignored = await allIgnored(git);
  const hasExceptions = patterns.some((pattern) => pattern.startsWith("!"));
  const named = [
    ...basesOf(patterns).filter((base) =>
      ignored.some((folder) => !wanted(folder) && `${base}/`.startsWith(`${folder}/`)),
    ),
    ...(hasExceptions ? ignored.filter(wanted) : []),
  ];
  const inside = named.length > 0 ? await untracked(git, "--", ...named.map((path) => LITERAL + path)) : [];
  return [...(hasExceptions ? [] : ignored), ...inside].filter(wanted);
}

/** Copies `files` from the main checkout into the worktree at `path`, without overwriting anything. */
function copyFiles({ repository }: TaskServices, path: string, files: string[]): void {
  for (const file of files.filter((name) => entryAt(join(repository.main, name))))
    cpSync(join(repository.main, file), join(path, file), {
      recursive: true,
      verbatimSymlinks: true,
      filter: (from, to) => !entryAt(to) || Boolean(entryAt(from)?.isDirectory() && entryAt(to)?.isDirectory()),
    });
}

/** The files in the main checkout that `[tasks] copy` and `.worktreeinclude` match. */
export async function filesToCopy(services: TaskServices): Promise<string[]> {
  const git = mainGit(services);
  const { copy } = services.settings.tasks;
  const included = (readSmallText(services.repository.main, INCLUDE_FILE, []) ?? "")
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => line && !line.startsWith("#"));
  // A copied file that git does not ignore would look like the task's work, so it must be named exactly, not by a glob.
  const named = basesOf(
    copy.filter((pattern) => !/[*?[{]/.test(pattern)).map((pattern) => `/${pattern.replace(/^\.?\//, "")}`),
  );
  const lists = await Promise.all([
    ignoredFiles(git, included),
    ignoredFiles(git, copy),
    named.length > 0 ? untracked(git, "--exclude-standard", "--", ...named) : [],
  ]);
  return lists.flat();
}

export async function copyIgnored(services: TaskServices, path: string): Promise<void> {
  copyFiles(services, path, await filesToCopy(services));
}

/**
 * Like `copyIgnored`, for a worktree in use. Skips folders that exist, since the task may have deleted files in them.
 */
export async function copyMissing(services: TaskServices, path: string): Promise<void> {
  const missing = (await filesToCopy(services)).filter((file) => !entryAt(join(path, file)));
  copyFiles(services, path, missing);
}
