import { appendFileSync, mkdirSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { writeAtomically } from "../../base/files/atomic.js";
import { isWithin, realLocation, relativePath } from "../../base/files/paths.js";
import { readSmallText } from "../../base/formats/small-text.js";
import { gitIn, LITERAL, pathsIn } from "../../base/git/git.js";
import type { Repository } from "../../base/git/repository.js";
import { LOCAL_CONFIG_FILE } from "../../sources/manifest-files.js";
import type { Draft } from "./drafts.js";

/**
 * Those of `files` whose content git shares with teammates. A link counts by its target. A file marked `skip-worktree` or
 * `assume-unchanged` does not count, because people use those marks to keep their own edits out of commits.
 */
export async function sharedFiles({ root, git }: Repository, files: string[]): Promise<string[]> {
  const inside = files.flatMap((file) => {
    const target = realLocation(join(root, file));
    return isWithin(root, target) ? { file, target: relativePath(root, target) } : [];
  });
  if (!git || inside.length === 0) return [];
  const pathspecs = inside.map(({ target }) => LITERAL + target);
  const listed = pathsIn(await gitIn(root).output(["ls-files", "-z", "-v", "--", ...pathspecs]));
  return inside.filter(({ target }) => listed.includes(`H ${target}`)).map(({ file }) => file);
}

export async function isTrackedLocalConfig({ main, git }: Repository): Promise<boolean> {
  return git !== undefined && (await gitIn(main).output(["ls-files", "--", LOCAL_CONFIG_FILE])) !== "";
}

async function isIgnored({ main, git }: Repository, file: string): Promise<boolean> {
  return git !== undefined && (await gitIn(main).attempt(["check-ignore", "--quiet", "--", file])).exitCode === 0;
}

function appendLine(file: string, line: string): void {
  const text = readSmallText("", file, []) ?? "";
  if (text.split("\n").includes(line)) return;
  mkdirSync(dirname(file), { recursive: true });
  appendFileSync(file, `${text === "" || text.endsWith("\n") ? "" : "\n"}${line}\n`);
}

/** Has git ignore `manifest.config.local.json`, and only then writes it, readable by its owner alone. */
export async function saveLocalConfig(repository: Repository, { file, absolute, after = "", original }: Draft) {
  // info/exclude holds on every branch, and leaves nothing to commit.
  if (repository.git) appendLine(join(repository.git.commonDir, "info", "exclude"), `/${file}`);
  // A `!` pattern in a .gitignore overrides info/exclude, and a folder outside git may become a repository later.
  if (!(await isIgnored(repository, file))) appendLine(join(dirname(absolute), ".gitignore"), `/${basename(file)}`);
  // Create the folder here, since `writeAtomically` would make it private too.
  mkdirSync(dirname(absolute), { recursive: true });
  writeAtomically(absolute, original ? original.encode(after) : after, { secret: true });
}

/** The ways in which other people could come to see `manifest.config.local.json`, each with its fix. */
export async function exposureOfLocalConfig(repository: Repository): Promise<{ message: string; fix: string }[]> {
  const stats = statSync(join(repository.main, LOCAL_CONFIG_FILE), { throwIfNoEntry: false });
  if (!stats) return [];
  const found = [];
  if (await isTrackedLocalConfig(repository))
    found.push({ message: "Git tracks it.", fix: "Run git rm --cached on it, and add it to .gitignore." });
  else if (repository.git && !(await isIgnored(repository, LOCAL_CONFIG_FILE)))
    found.push({ message: "Git does not ignore it.", fix: "Add it to .gitignore." });
  if (process.platform !== "win32" && stats.mode & 0o077)
    found.push({ message: "Other users may read it.", fix: "Run chmod 600 on it." });
  return found;
}
