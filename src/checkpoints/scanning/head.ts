// Most files equal their version in HEAD. A large scan does not copy those, but relies on git's objects for them. Such a
// content is copied as soon as it changes on disk or leaves HEAD, so that `git gc` cannot take it away.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileFingerprint } from "../../base/formats/small-text.js";
import { gitIn, outputBytes, PATHS_ONLY, pathsIn, resolveCommit } from "../../base/git/git.js";
import type { History } from "../history.js";
import { checkoutRow } from "../history.js";
import type { Content } from "../storage/contents.js";

const gitOf = ({ checkout, signal }: History) => gitIn(checkout.root, signal);

/** Returns the checkout's HEAD commit, or null if it has none. Git runs only if the files behind HEAD have changed. */
export async function currentHead(history: History): Promise<string | null> {
  const { db, id, checkout } = history;
  const [dir, commonDir = ""] = checkout.gitDirs;
  if (!dir) return null;
  const pointer = readFileSync(join(dir, "HEAD"), "utf8").trim();
  const files = [pointer.replace("ref: ", ""), "packed-refs", "reftable"].map((name) => join(commonDir, name));
  const fingerprint = [pointer, ...[...files, join(dir, "reftable")].map(fileFingerprint)].join(" ");
  const known = checkoutRow(history);
  if (known.headFingerprint === fingerprint) return known.head;
  // File tools also work on a machine without git, or in a repository that git cannot read.
  const head = (await resolveCommit(gitOf(history), "HEAD").catch(() => undefined)) ?? null;
  history.signal.throwIfAborted();
  await db.transaction(() =>
    db.run("update checkouts set head = ?, headFingerprint = ? where id = ?", head, fingerprint, id),
  );
  return head;
}

/** The ids of the contents in a commit. The set is empty if git cannot list them. */
export async function contentsOfCommit(history: History, commit: string | null): Promise<Set<string>> {
  const listing = commit ? await outputBytes(gitOf(history), ["ls-tree", "-r", "-z", commit]) : undefined;
  return new Set(listing?.toString("latin1").match(/(?<=(?:^|\0)\d+ blob )[0-9a-f]+/g));
}

/** The paths that differ between two commits, or undefined if git cannot tell. */
export async function pathsBetween(history: History, from: string, to: string | null): Promise<string[] | undefined> {
  const listing = to ? await outputBytes(gitOf(history), ["diff-tree", "-r", ...PATHS_ONLY, from, to]) : undefined;
  return listing && pathsIn(listing.toString());
}

/** Reads those of the contents `ids` that git has. */
export async function readFromGit(history: History, ids: string[]): Promise<Content[]> {
  if (ids.length === 0 || history.checkout.gitDirs.length === 0) return [];
  const options = { stdin: `${ids.join("\n")}\n`, env: { GIT_NO_LAZY_FETCH: "1" } };
  const output = (await outputBytes(gitOf(history), ["cat-file", "--batch"], options)) ?? Buffer.alloc(0);
  const contents: Content[] = [];
  // Git prints "ID blob SIZE" and the bytes, or "ID missing", each followed by a line break.
  for (let at = 0; at < output.length; ) {
    const start = output.indexOf("\n", at) + 1;
    const [id = "", , size] = output.toString("latin1", at, start).split(" ");
    if (size) contents.push({ id, bytes: output.subarray(start, start + Number(size)) });
    at = size ? start + Number(size) + 1 : start;
  }
  return contents;
}
