import { join } from "node:path";
import { ToolError } from "../../base/errors.js";
import { LITERAL } from "../../base/git/git.js";
import { stageable } from "../../base/git/staging.js";
import type { ChangedFile, GitStatus } from "../../base/git/status.js";
import { readStatus } from "../../base/git/status.js";
import { formatBytes, listPaths } from "../../base/text.js";
import type { Author } from "../../checkpoints/authorship.js";
import { authorsOf } from "../../checkpoints/authorship.js";
import { scanOrRefuse, withFiles } from "../../checkpoints/checkpoint.js";
import { reachableEntry } from "../../checkpoints/scanning/read-file.js";
import { isAmong, lineageOf } from "../../checkpoints/scanning/walk.js";
import { heldBack, MAX_COMMITTED_BYTES } from "../../tasks/held-back.js";
import { refuseFiles, refuseUnresolved } from "../../tasks/merging/conflicts.js";
import type { CheckoutContext } from "../tool-context.js";

/** What a commit takes. */
export interface Selection {
  branch: string | null;
  files: ChangedFile[];
  /** The changed files that it does not take, although the caller did not exclude them. */
  leftOut: string[];
  /** Says why, in a sentence for each reason. */
  warnings: string[];
  /** Whether the commit can simply stage everything except `leftOut`. Otherwise git must be given its files. */
  takesAll: boolean;
}

export interface Wanted {
  /** The paths that the caller has named, from the checkout's root. */
  paths: string[] | undefined;
  all: boolean;
  /** An amended commit may change only its message. */
  amend: boolean;
}

const pathsOf = (files: ChangedFile[]) => files.map(({ path }) => path);

/** Returns the files that only a person has changed. Throws unless the rest can be committed without them. */
async function othersFiles(context: CheckoutContext, files: ChangedFile[], { inProgress }: GitStatus, amend: boolean) {
  const authors = await withFiles(context.taskServices, context, async (history) => {
    await scanOrRefuse(history);
    return authorsOf(history, pathsOf(files));
  });
  const by = (author: Author) => pathsOf(files).filter((path) => authors.get(path) === author);
  const others = by("others");
  const mustBeWhole = inProgress === "merge" || inProgress === "cherry-pick";
  const hasOwnChange = amend || by("calls").length > 0;
  if (by("both").length === 0 && (others.length === 0 || (hasOwnChange && !mustBeWhole))) return others;
  const kinds = {
    "Changed through toolcrib": by("calls"),
    "Changed in another way, maybe by the user": others,
    "Changed in both ways": by("both"),
  };
  const lines = Object.entries(kinds).map(([label, paths]) => `${label}: ${listPaths(paths, 30) || "nothing"}.`);
  throw new ToolError(
    "CONFLICT",
    `Nothing was committed, since it might take the user's own work. ${lines.join(" ")}`,
    {
      next: "Name what is yours in paths. If the user wants everything committed, pass all: true.",
    },
  );
}

/** Decides which changes a commit takes. Throws if there are none, or if conflicts are unresolved. */
export async function selectFiles(context: CheckoutContext, { paths, all, amend }: Wanted): Promise<Selection> {
  const { git, task } = context;
  const status = await readStatus(
    git,
    paths?.map((path) => LITERAL + path),
  );
  await refuseUnresolved(git, status);
  // A merge must be committed whole, and what it has staged is in a commit already.
  const optional = status.files.filter(({ path, staged }) => !paths?.includes(path) && !(staged && status.inProgress));
  const held = await heldBack(git, optional);
  const untracked = pathsOf(status.files.filter((file) => file.status === "untracked"));
  const allowed = new Set(await stageable(git, untracked));
  const candidates = status.files.filter(
    (file) => !held.includes(file.path) && (file.status !== "untracked" || allowed.has(file.path)),
  );
  const others = new Set(
    task || paths || all || candidates.length === 0 ? [] : await othersFiles(context, candidates, status, amend),
  );
  const files = candidates.filter(({ path }) => !others.has(path));
  const leftOut = [...held, ...others];
  const warnings = [
    held.length > 0 &&
      `Left out as secret, or as over ${formatBytes(MAX_COMMITTED_BYTES)}: ${listPaths(held)}. Add that to .gitignore; or name it in paths, which asks the user.`,
    others.size > 0 && `Left out, since no call changed them: ${listPaths([...others])}. all: true takes them too.`,
  ].filter((warning) => warning !== false);
  if (files.length === 0 && !amend && status.inProgress !== "merge")
    throw new ToolError(
      "CONFLICT",
      [`There is nothing to commit${paths ? " in those paths" : ""}.`, ...warnings].join(" "),
      {
        next: "See git.status.",
        data: leftOut.length > 0 ? { leftOut } : null,
      },
    );
  refuseFiles(
    files.filter(({ path, status }) => status === "untracked" && path.endsWith("/")),
    (names) => `${names} is a git repository of its own, so the commit would have none of its files.`,
    "To commit its files, fs.trash its .git. Otherwise add it to .gitignore, or run git submodule add.",
  );
  const takesAll =
    !paths && others.size === 0 && !status.files.some(({ path, staged }) => staged && held.includes(path));
  // If it is given files, git commits what is on disk, which would undo `git rm --cached`.
  const isOnDisk = (path: string) => reachableEntry(join(git.root, path))?.isDirectory() === false;
  const isReplaced = (path: string) => lineageOf(path).slice(0, -1).some(isOnDisk);
  refuseFiles(
    takesAll
      ? []
      : files.filter(
          ({ path, status, staged }) => status === "deleted" && staged && isOnDisk(path) && !isReplaced(path),
        ),
    (names) => `A commit with paths would track ${names} again, after git rm --cached.`,
    "Commit without paths and with all: true, or run git commit through shell.run.",
  );
  return { branch: status.branch, files, leftOut, warnings, takesAll };
}

/**
 * The paths to give `git commit`. Where a file has become a folder or the reverse, git fails on the old name, and drops
 * that by itself when it adds the new one.
 */
export function commitPaths(files: ChangedFile[]): string[] {
  const present = new Set(pathsOf(files.filter(({ status }) => status !== "deleted")));
  const folders = new Set([...present].flatMap(lineageOf));
  const gone = files.flatMap(({ path, status, from }) => (status === "deleted" ? path : (from ?? [])));
  return [...present, ...gone.filter((path) => !folders.has(path) && !isAmong(present, path))];
}
