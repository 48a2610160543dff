// What setup read and what it made in a worktree, so that it can be skipped while neither has changed.

import { lutimesSync, readFileSync, rmSync } from "node:fs";
import { extname, join } from "node:path";
import { entryAt, namesIn } from "../../base/files/paths.js";
import { tryParseJson } from "../../base/formats/json.js";
import { gitIn, outputBytes, pathsIn } from "../../base/git/git.js";
import { sha256 } from "../../base/hash.js";
import type { TaskServices, Workplace } from "../services.js";
import { filesToCopy } from "./copying.js";
import { entriesOutsideGit } from "./outside-git.js";
import type { CheckResult } from "./run-commands.js";
import { lockFiles } from "./setup.js";

const LONG_AGO = new Date("2000-01-01");
/** These count as read, also on a disk that does not record reads, and also if they were not there yet when setup looked. */
const ALWAYS_READ =
  /^\.[^/]+$|\.patch$|(^|\/)(package\.json|pnpm-workspace\.yaml|\.npmrc|pyproject\.toml|uv\.toml|go\.mod|Cargo\.toml|Gemfile|composer\.json)$/;

export interface SetupRecord {
  read: string[];
  /** A hash of all that setup's result rests on. */
  basis: string;
  /** Each file and folder that it made, with its fingerprint. */
  made: [string, string][];
}

export const readSetupRecord = (file: string): SetupRecord | undefined =>
  // Only this toolcrib's own code writes that file.
  entryAt(file) && (tryParseJson(readFileSync(file, "utf8")) as SetupRecord | undefined);

/** The fingerprint of each of `paths`, and of all below them. Not by ctime, which a hard link from another worktree changes. */
function fingerprints(root: string, paths: string[], found = new Map<string, string>()): Map<string, string> {
  for (const path of paths) {
    const entry = entryAt(join(root, path));
    if (!entry) continue;
    found.set(path, entry.isDirectory() ? "folder" : `${entry.size} ${entry.mtimeMs} ${entry.mode}`);
    if (entry.isDirectory())
      fingerprints(
        root,
        namesIn(join(root, path)).map((name) => `${path}/${name}`),
        found,
      );
  }
  return found;
}

const extrasOf = ({ signal }: TaskServices, { path }: Workplace) => entriesOutsideGit(gitIn(path, signal));

async function trackedFiles({ signal }: TaskServices, { path }: Workplace) {
  const listing = await outputBytes(gitIn(path, signal), ["ls-files", "--stage", "-z"]);
  return pathsIn(listing?.toString() ?? "").map((line) => ({ line, path: line.slice(line.indexOf("\t") + 1) }));
}

async function basisOf(services: TaskServices, workplace: Workplace, read: string[]): Promise<string> {
  // Setup may have read all files of a kind, such as migrations/*/up.sql, and would read a new one too. The access times of
  // folders cannot tell, because the sandbox lists them all in its search for secret files.
  const kindOf = (path: string) => (path.includes("/") ? `${path.split("/")[0]}/**/*${extname(path)}` : path);
  const kinds = new Set(read.filter((path) => !ALWAYS_READ.test(path)).map(kindOf));
  const inputs = (await trackedFiles(services, workplace)).filter(
    ({ line, path }) => kinds.has(kindOf(path)) || ALWAYS_READ.test(path) || line.startsWith("160000"),
  );
  const { setup, env } = services.settings.tasks;
  const copied = [...fingerprints(services.repository.main, await filesToCopy(services))];
  return sha256(JSON.stringify([setup, env, process.version, inputs, copied, await lockFiles(services, workplace)]));
}

/** Runs `setUp`. There is no record if it fails, or changes what git sees, since a later merge would undo that. */
export async function recordingSetup(
  services: TaskServices,
  workplace: Workplace,
  setUp: () => Promise<CheckResult | undefined>,
) {
  const root = workplace.path;
  const files = (await trackedFiles(services, workplace)).flatMap(({ path }) => {
    const entry = entryAt(join(root, path));
    return entry?.isFile() ? { path, changedAt: entry.mtime } : [];
  });
  // The system updates a file's access time at the first read after this.
  for (const { path, changedAt } of files) lutimesSync(join(root, path), LONG_AGO, changedAt);
  const failed = await setUp();
  const read = files
    .map(({ path }) => path)
    .filter((path) => entryAt(join(root, path))?.atimeMs !== LONG_AGO.getTime());
  if (failed || (await gitIn(root, services.signal).output(["status", "--porcelain", "--untracked-files=normal"])))
    return { failed };
  const made = [...fingerprints(root, await extrasOf(services, workplace))];
  return { failed, record: { read, basis: await basisOf(services, workplace, read), made } satisfies SetupRecord };
}

/** Removes all that setup did not make. Returns false if setup would now give another result, or some of its files have changed. */
export async function restoreSetup(
  services: TaskServices,
  workplace: Workplace,
  record: SetupRecord,
): Promise<boolean> {
  if (record.basis !== (await basisOf(services, workplace, record.read))) return false;
  const made = new Map(record.made);
  const present = fingerprints(workplace.path, await extrasOf(services, workplace));
  if (record.made.some(([path, fingerprint]) => present.get(path) !== fingerprint)) return false;
  for (const path of present.keys())
    if (!made.has(path)) rmSync(join(workplace.path, path), { recursive: true, force: true });
  return true;
}

export async function removeExtras(services: TaskServices, workplace: Workplace): Promise<void> {
  for (const path of await extrasOf(services, workplace))
    rmSync(join(workplace.path, path), { recursive: true, force: true });
}
