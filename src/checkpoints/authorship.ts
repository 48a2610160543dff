import type { Git } from "../base/git/git.js";
import { gitIn, LITERAL, outputBytes } from "../base/git/git.js";
import type { History, Version } from "./history.js";
import type { JournalEntry } from "./journal.js";
import { entriesOfPaths, headsOfSteps, isInCalls, startOfStep } from "./journal.js";
import { currentHead } from "./scanning/head.js";
import { contentId } from "./storage/contents.js";

/** Who has made a file's uncommitted changes: calls to tools, someone else such as a person, or both. */
export type Author = "calls" | "others" | "both";

/** The id of each `COMMIT:PATH` in git, or null if that is a folder or is missing. */
async function blobIds(git: Git, names: string[]): Promise<Map<string, string | null>> {
  // Git reads one name from each line, so a name with a line break counts as missing.
  const stdin = names.map((name) => `${name.replace(/[\r\n]/g, "?")}\n`).join("");
  const lines = (await git.output(["cat-file", "--batch-check=%(objecttype) %(objectname)"], { stdin })).split("\n");
  return new Map(names.map((name, index) => [name, /^blob ([0-9a-f]+)$/.exec(lines[index] ?? "")?.[1] ?? null]));
}

/**
 * Says who has changed a file since it last had one of the `committed` contents. A version that comes back, as after
 * an undo or `git stash pop`, keeps the author that it had.
 */
function authorSince(entries: JournalEntry[], committed: (string | null)[]): Author {
  const isCommitted = (version: Version | undefined) =>
    version ? version.content !== null && committed.includes(version.content) : committed.includes(null);
  const keyOf = (version: Version | undefined) => `${version?.mode} ${version?.content}`;
  const earlier = new Map<string, Author>();
  let author: Author = "others";
  for (const { step, before, after } of entries) {
    const changer = step === null ? "others" : "calls";
    if (!isCommitted(before) && before?.content !== null) earlier.set(keyOf(before), author);
    author = earlier.get(keyOf(after)) ?? (isCommitted(before) || author === changer ? changer : "both");
  }
  return author;
}

/** The id that a file would have on disk. Git may store it differently, as with CRLF line endings or Git LFS. */
async function idOnDisk(git: Git, name: string): Promise<string | undefined> {
  const bytes = await outputBytes(git, ["cat-file", "--filters", name]);
  return bytes && contentId(bytes);
}

const stagedName = (path: string) => `:0:${path}`;

/** When the version of a file that is staged was written to disk, or 0 if git does not know. */
async function writtenAt(git: Git, path: string): Promise<number> {
  const entry = await git.output(["ls-files", "--debug", "--", LITERAL + path]);
  const [, seconds = 0, nanoseconds = 0] = /ctime: (\d+):(\d+)/.exec(entry) ?? [];
  return Number(seconds) * 1000 + Number(nanoseconds) / 1e6;
}

/** Whether the staged version of a file, with the id `staged`, is the work of calls, or is kept by one's checkpoint. */
async function isStagedByCalls(history: History, git: Git, staged: string, path: string, entries: JournalEntry[]) {
  const id = (await idOnDisk(git, stagedName(path))) ?? staged;
  // `git add --intent-to-add` stages an empty file.
  if (id === contentId(Buffer.alloc(0)) || isInCalls(history, id)) return true;
  // One command can write a file, stage it and write it again, so that no scan sees the version in between.
  const first = entries.find(({ step }) => step !== null)?.step;
  return (await writtenAt(git, path)) >= startOfStep(history.db, first ?? 0);
}

/** Finds who has changed each of `paths` since HEAD. The checkout must have just been scanned. */
export async function authorsOf(history: History, paths: string[]): Promise<Map<string, Author>> {
  const git = gitIn(history.checkout.root, history.signal);
  const head = await currentHead(history);
  const heads = headsOfSteps(history);
  const byPath = new Map(paths.map((path): [string, JournalEntry[]] => [path, []]));
  const entries = entriesOfPaths(history, paths);
  const nameAt = (commit: string | null | undefined, path: string) => `${commit ?? "none"}:${path}`;
  const names = entries.flatMap(({ step, path }) => [nameAt(head, path), nameAt(heads.get(step ?? 0), path)]);
  const ids = await blobIds(git, [...new Set(names), ...paths.map(stagedName)]);
  for (const entry of entries) {
    const { step, path } = entry;
    // If the file has been committed since a call changed it, that change and all before it are in the past.
    const isPast = step !== null && ids.get(nameAt(heads.get(step), path)) !== ids.get(nameAt(head, path));
    const isCommitted = (entry.before?.content ?? null) === ids.get(nameAt(head, path));
    byPath.set(path, isPast && !isCommitted ? [] : [...(byPath.get(path) ?? []), entry]);
  }
  const authors = new Map<string, Author>();
  for (const [path, own] of byPath) {
    const committed = ids.get(nameAt(head, path)) ?? null;
    let author = authorSince(own, [committed]);
    const onDisk = author === "both" && committed && (await idOnDisk(git, nameAt(head, path)));
    if (onDisk) author = authorSince(own, [committed, onDisk]);
    // A person's version may be only in the index, where no checkpoint keeps it, and a commit would replace it.
    const staged = ids.get(stagedName(path));
    if (
      author === "calls" &&
      staged &&
      staged !== committed &&
      !(await isStagedByCalls(history, git, staged, path, own))
    )
      author = "both";
    authors.set(path, author);
  }
  return authors;
}
