import { gitIn, outputBytes } from "../../base/git/git.js";
import { notIgnoredAt, notIgnoredNow } from "../../base/git/ignored.js";
import { listPaths, plural } from "../../base/text.js";
import type { FileChange, History, Version } from "../history.js";
import { isSameVersion } from "../history.js";
import type { JournalEntry, Step } from "../journal.js";
import { entriesAfter, hasBackgroundStepSince, knownVersion } from "../journal.js";
import { currentHead } from "../scanning/head.js";
import { isAmong } from "../scanning/walk.js";
import type { Target } from "./write.js";

export interface RestorePlan {
  targets: Target[];
  /** What the restore leaves as it is, and what else the caller should know. */
  warnings: string[];
}

/** Whether a change in the journal came after the step's checkpoint. */
function isAfter({ id, position, paths, startedAt }: Step, entry: JournalEntry): boolean {
  if (entry.position <= position) return false;
  // A file tool scans only its own paths, so an earlier change to another file may be recorded later.
  return paths === null || (entry.step ?? 0) >= id || entry.at > startedAt;
}

/** Filters `paths` down to those that git does not ignore now, and did not ignore at the checkpoint. */
async function notIgnored({ checkout, signal }: History, { head }: Step, paths: string[]): Promise<string[]> {
  if (checkout.gitDirs.length === 0) return paths;
  const git = gitIn(checkout.root, signal);
  // If git cannot tell, treat them all as ignored, which leaves them alone.
  const now = await notIgnoredNow(git, paths).catch(() => []);
  return head ? notIgnoredAt(git, head, now).catch(() => []) : now;
}

/**
 * The paths whose changes outside any call are undone too. In the main checkout those are a person's, and stay unless
 * they are named. So do changes to ignored files, except that a named one may be the work of a background process.
 */
async function outsidePathsToUndo(history: History, step: Step, changed: string[], named: Set<string>) {
  const candidates = history.task ? changed : changed.filter((path) => named.has(path));
  const byProcess = hasBackgroundStepSince(history.db, step) ? changed.filter((path) => named.has(path)) : [];
  return new Set([...(await notIgnored(history, step, candidates)), ...byProcess]);
}

/** Drops the targets that are in place already, and those that would destroy or need a content that was not kept. */
function feasible(history: History, wanted: Target[], warnings: string[]): RestorePlan {
  const isUnkept = ({ path, version }: Target) =>
    version?.content === null || knownVersion(history, path)?.content === null;
  const hasKeptVersion = ({ version }: Target) => Boolean(version?.content);
  const needed = wanted.filter(({ path, version }) => !isSameVersion(knownVersion(history, path), version));
  const unkept = needed.filter(isUnkept);
  const lost = unkept.filter((target) => !hasKeptVersion(target)).map(({ path }) => path);
  const blocked = unkept.filter(hasKeptVersion).map(({ path }) => path);
  if (lost.length > 0) warnings.push(`Not restored, since checkpoints do not keep them: ${listPaths(lost)}.`);
  if (blocked.length > 0)
    warnings.push(
      `Not restored, since what is there now is too large to keep, or unreadable: ${listPaths(blocked)}. The earlier version is kept, so move the file away and restore again.`,
    );
  return { targets: needed.filter((target) => !isUnkept(target)), warnings };
}

const isWanted = (named: Set<string>, { path }: FileChange) =>
  named.size === 0 || named.has(".") || isAmong(named, path);

/** Plans how to take a checkout back to one of its checkpoints. It must have just been scanned. */
export async function planRestore(history: History, step: Step, paths: string[]): Promise<RestorePlan> {
  const named = new Set(paths);
  const entries = entriesAfter(history.db, history.id, step.position).filter(
    (entry) => isAfter(step, entry) && isWanted(named, entry),
  );
  const outside = [...new Set(entries.flatMap((entry) => (entry.step === null ? entry.path : [])))];
  const alsoUndone = await outsidePathsToUndo(history, step, outside, named);
  const versions = new Map<string, Version | undefined>();
  const overwritten = new Set<string>();
  const lastSeen: string[] = [];
  for (const entry of entries) {
    if (entry.step === null && versions.has(entry.path) && !alsoUndone.has(entry.path)) overwritten.add(entry.path);
    if (versions.has(entry.path) || (entry.step === null && !alsoUndone.has(entry.path))) continue;
    versions.set(entry.path, entry.before);
    // A file tool's checkpoint did not look at other files, so one of those may also have changed before it.
    if (entry.step === null && step.paths !== null) lastSeen.push(entry.path);
  }
  const left = outside.filter((path) => !versions.has(path));
  const warnings = [
    ...(left.length > 0 ? [`Left alone, since no undone call changed them: ${listPaths(left)}.`] : []),
    ...(overwritten.size > 0
      ? [
          `Later edits that no call made are taken back too, in ${listPaths([...overwritten])}. Undoing this restore brings them back.`,
        ]
      : []),
  ];
  if (lastSeen.length > 0)
    warnings.push(
      `Edits that no call made are taken back in ${listPaths(lastSeen)}, and some may be older than the checkpoint. Undoing this restore brings them back.`,
    );
  const wanted = [...versions].map(([path, version]) => ({ path, version }));
  return feasible(history, wanted, warnings);
}

/**
 * The targets that would replace a file of this checkout's own: an ignored one such as `.env`, or one with a content that
 * the other checkout never had in its `entries`.
 */
async function ownFiles(history: History, step: Step, targets: Target[], entries: JournalEntry[]) {
  const had = new Set(
    entries.flatMap(({ path, before, after }) => [before, after].map((version) => `${version?.content} ${path}`)),
  );
  const replaced = targets.flatMap(({ path, version }) => {
    const present = knownVersion(history, path);
    return present && !isSameVersion(present, version) ? { path, isShared: had.has(`${present.content} ${path}`) } : [];
  });
  const shared = new Set(
    await notIgnored(
      history,
      step,
      replaced.flatMap(({ path, isShared }) => (isShared ? path : [])),
    ),
  );
  return new Set(replaced.flatMap(({ path }) => (shared.has(path) ? [] : path)));
}

/**
 * Plans how to bring the work of a checkout that is gone into this one: every file that had changed there, as it was at
 * the checkpoint. Nothing is deleted, and a file that is this checkout's own is replaced only if `paths` covers it.
 */
export async function planRecovery(history: History, step: Step, paths: string[]): Promise<RestorePlan> {
  const named = new Set(paths);
  const entries = entriesAfter(history.db, step.checkout, 0).filter((entry) => isWanted(named, entry));
  const versions = new Map<string, Version | undefined>();
  for (const entry of entries) if (!isAfter(step, entry)) versions.set(entry.path, entry.after);
  for (const entry of entries.reverse()) if (isAfter(step, entry)) versions.set(entry.path, entry.before);
  const wanted = [...versions].flatMap(([path, version]) => (version ? { path, version } : []));
  const own = named.size > 0 ? new Set<string>() : await ownFiles(history, step, wanted, entries);
  const warnings = ["The checkpoint's own checkout is gone, so its files are written into this one."];
  if (own.size > 0)
    warnings.push(
      `Left alone, since this checkout has its own version: ${listPaths([...own])}. Name a path to replace it.`,
    );
  return feasible(
    history,
    wanted.filter(({ path }) => !own.has(path)),
    warnings,
  );
}

/** Says so if HEAD has moved since the checkpoint, because a restore changes only files. */
export async function commitsSince(history: History, { head }: Step): Promise<string[]> {
  const now = await currentHead(history);
  if (now === head) return [];
  const git = gitIn(history.checkout.root, history.signal);
  const count = Number(await outputBytes(git, ["rev-list", "--count", head ? `${head}..HEAD` : "HEAD", "--"]));
  const what = count > 0 ? `The branch has gained ${plural(count, "commit")}` : "HEAD has moved to another commit";
  const then = head ? ` (it was at ${head.slice(0, 12)})` : "";
  return [`${what} since the checkpoint${then}. Commits are not undone, so the restored files show as changes.`];
}
