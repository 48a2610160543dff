import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ToolError } from "../../base/errors.js";
import { sniff } from "../../base/files/media.js";
import { entryAt } from "../../base/files/paths.js";
import { encryptedFiles } from "../../base/git/encrypted.js";
import { lfsFiles } from "../../base/git/filters.js";
import { type Git, LITERAL, pathsIn } from "../../base/git/git.js";
import { addCommand, mayBeSparse } from "../../base/git/sparse.js";
import { type ChangedFile, type GitStatus, operationInProgress } from "../../base/git/status.js";
import { listPaths, MIB } from "../../base/text.js";
import { isSecretFile, mayBeSecretFile } from "../../policy/secrets/secret-files.js";

/** Git does not merge a file of this size as text, so it cannot contain conflict markers. */
const MAX_TEXT_MERGE_BYTES = 512 * MIB;

const MAX_SHOWN_LENGTH = 4000;

export function refuseFiles(files: ChangedFile[], message: (names: string) => string, next: string): void {
  if (files.length > 0) throw new ToolError("CONFLICT", message(files.map(({ path }) => path).join(", ")), { next });
}

/** Undefined if there is no regular file at `path`, or not one of text. */
function textAt({ root }: Git, path: string): string | undefined {
  const entry = entryAt(join(root, path));
  if (!entry?.isFile() || entry.size >= MAX_TEXT_MERGE_BYTES) return undefined;
  const bytes = readFileSync(join(root, path));
  // Markers are ASCII, so without its NULs, UTF-16 can be searched like any other encoding.
  return sniff(bytes).kind === "text" ? bytes.toString("latin1").replaceAll("\0", "") : undefined;
}

/** Git may write longer markers than usual. In a file without a conflict, such a line is more likely a banner. */
const hasMarkers = (git: Git, path: string, isConflicted = true) =>
  (isConflicted ? /^(<{7,}|>{7,}) /m : /^(<{7}|>{7}) /m).test(textAt(git, path) ?? "");

/** Those of the files that git merged as text, with markers. `ours` has each file's blob on our side. */
async function markedByGit(git: Git, paths: string[], ours: Map<string, string>): Promise<string[]> {
  if (paths.length === 0) return [];
  // AUTO_MERGE is the tree that git wrote to the worktree, before anyone edited it.
  // It outlives its merge, so it says nothing about a later conflict of a patch or a stash.
  const { inProgress } = await operationInProgress(git);
  const isMerging = inProgress !== undefined && inProgress !== "am";
  if (isMerging && (await git.attempt(["rev-parse", "--verify", "--quiet", "AUTO_MERGE"])).exitCode === 0) {
    const grep = ["grep", "--no-color", "--no-recurse-submodules", "-lzE", "^<{7,} ", "AUTO_MERGE", "--"];
    const { stdout } = await git.attempt([...grep, ...paths.map((path) => LITERAL + path)]);
    return pathsIn(stdout.text).map((found) => found.slice("AUTO_MERGE:".length));
  }
  // Only git's default strategy since 2.34 records that tree. Any strategy leaves our side in a file that it cannot mark.
  const blobs = (await git.output(["hash-object", "--", ...paths])).split("\n");
  return paths.filter((path, index) => blobs[index] !== ours.get(path));
}

/**
 * Those of the conflicted files in which git has put no markers: it is binary or encrypted in git, one side deleted it,
 * or an attribute or a merge driver says so. Such a file looks resolved while it lacks one side's change.
 */
async function undecidedFiles(git: Git, conflicted: string[]): Promise<string[]> {
  const entries = pathsIn(await git.output(["ls-files", "--unmerged", "-z"]));
  // An entry is "MODE BLOB STAGE\tPATH". Stages 2 and 3 are the two sides.
  const side = (stage: string) =>
    new Map(
      entries.flatMap((entry) => {
        const [, blob = "", found, path = ""] = /^\d+ (\w+) (\d)\t(.*)$/s.exec(entry) ?? [];
        return found === stage ? [[path, blob] as const] : [];
      }),
    );
  const ours = side("2");
  const theirs = side("3");
  // Deleting a file is a decision, but in a sparse checkout git itself may have taken it off the disk.
  const mayBeHidden = (path: string) => (ours.has(path) || theirs.has(path)) && mayBeSparse(git);
  const open = conflicted.filter((path) => entryAt(join(git.root, path)) || mayBeHidden(path));
  // In Git LFS, the markers are in the pointer to the file. Editing them away would leave that pointer in the file's place.
  const inLfs = await lfsFiles(git, open);
  const texts = open.filter(
    (path) => !inLfs.includes(path) && ours.has(path) && theirs.has(path) && textAt(git, path) !== undefined,
  );
  const marked = new Set(await markedByGit(git, texts, ours));
  return open.filter((path) => !marked.has(path));
}

async function howToDecide(git: Git): Promise<string> {
  const [, ...flags] = await addCommand(git);
  const settle = ["add", "rm"].map((name) => ["git", name, ...flags].join(" ")).join(" or ");
  return `Through shell.run, git checkout --ours FILE or --theirs FILE gives either side (in a rebase, theirs is your commit). Make the file what it should be, and settle it with ${settle}.`;
}

/** Throws if a conflict looks unresolved. Call it before staging, because staging marks every conflict as resolved. */
export async function refuseUnresolved(git: Git, { files, inProgress }: GitStatus): Promise<void> {
  const conflicted = files.filter(({ status }) => status === "conflicted");
  const paths = conflicted.map(({ path }) => path);
  const inLfs = await lfsFiles(git, paths);
  refuseFiles(
    (inProgress ? files : conflicted).filter(
      ({ path, status }) => !inLfs.includes(path) && hasMarkers(git, path, status === "conflicted"),
    ),
    (names) => `Conflict markers remain in ${names}.`,
    "Resolve them with fs.edit, then repeat this call.",
  );
  if (conflicted.length === 0) return;
  const undecided = await undecidedFiles(git, paths);
  refuseFiles(
    conflicted.filter(({ path }) => undecided.includes(path)),
    (names) => `These have a conflict that markers cannot show: ${names}.`,
    await howToDecide(git),
  );
}

/** Says what git has left in the conflicted `files` as it stopped, and how to resolve each kind. */
export async function describeConflicts(git: Git, files: string[]) {
  const undecided = await undecidedFiles(git, files);
  const inLfs = await lfsFiles(git, files);
  const marked = files.filter((path) => !inLfs.includes(path) && hasMarkers(git, path));
  const unmarked = undecided.filter((path) => !marked.includes(path));
  const reused = files.filter(
    (path) => entryAt(join(git.root, path)) && !marked.includes(path) && !unmarked.includes(path),
  );
  const sentence = (paths: string[], words: (names: string) => string) =>
    paths.length > 0 ? [words(listPaths(paths))] : [];
  const decide = await howToDecide(git);
  const encrypted = await encryptedFiles(git, marked);
  return {
    state: [
      ...sentence(
        marked,
        (names) => `The conflicts are now marked in ${marked.length === files.length ? "its worktree" : names}.`,
      ),
      ...sentence(unmarked, (names) => `Git could put no markers in ${names}, so one side's change is missing there.`),
      ...sentence(reused, (names) => `Git has resolved ${names} as it was before.`),
    ],
    steps: [
      ...sentence(marked, () => "Resolve the markers with fs.edit."),
      ...sentence(undecided, (names) => `Decide ${names}. ${decide}`),
      ...sentence(reused, (names) => `Look ${names} over.`),
    ],
    text: markedPassages(
      git.root,
      marked.filter((path) => !encrypted.includes(path)),
    ),
  };
}

/** The marked passages of `files`, each under its path and line, so that they need not be looked up. Undefined if they are too long to show whole. */
function markedPassages(root: string, files: string[]): string | undefined {
  let shown = "";
  for (const path of files) {
    const entry = entryAt(join(root, path));
    if (!entry?.isFile() || entry.size > MIB || isSecretFile(path) || mayBeSecretFile(path)) return undefined;
    let isInside = false;
    for (const [index, line] of readFileSync(join(root, path), "utf8").split(/\r?\n/).entries()) {
      if (/^<{7,} /.test(line)) {
        shown += `${path}:${index + 1}\n`;
        isInside = true;
      }
      if (isInside) shown += `${line}\n`;
      if (/^>{7,} /.test(line)) isInside = false;
    }
    if (shown.length > MAX_SHOWN_LENGTH) return undefined;
  }
  return shown || undefined;
}

export async function conflictedFiles(git: Git): Promise<string[]> {
  return pathsIn(await git.output(["diff", "--name-only", "-z", "--diff-filter=U"]));
}
