import { join } from "node:path";
import { entryAt } from "../base/files/paths.js";
import { lfsFiles } from "../base/git/filters.js";
import type { Git } from "../base/git/git.js";
import { untrackedFiles } from "../base/git/git.js";
import type { ChangedFile, GitStatus } from "../base/git/status.js";
import { MIB } from "../base/text.js";
import { isSecretFile } from "../policy/secrets/secret-files.js";

/** GitHub warns about a larger file, and refuses one of 100 MiB. */
export const MAX_COMMITTED_BYTES = 50 * MIB;

/** Filters `paths` down to the files that are too large to commit. Files that Git LFS stores are fine. */
async function tooLarge(git: Git, paths: string[]): Promise<string[]> {
  const large = paths.filter((path) => (entryAt(join(git.root, path))?.size ?? 0) > MAX_COMMITTED_BYTES);
  const inLfs = await lfsFiles(git, large);
  return large.filter((path) => !inLfs.includes(path));
}

/** The changed files that are committed only with a person's approval: new secret files, and very large ones. */
export async function heldBack(git: Git, files: Pick<ChangedFile, "path" | "status" | "from">[]): Promise<string[]> {
  // Git reports a rename if `.env.example` is moved to `.env` and filled in.
  const isNew = ({ status, from }: (typeof files)[number]) =>
    status === "untracked" || status === "added" || (from !== undefined && !isSecretFile(from));
  const secret = files.filter((file) => isNew(file) && isSecretFile(file.path)).map(({ path }) => path);
  const present = files.filter(({ status }) => status !== "deleted").map(({ path }) => path);
  return [...new Set([...secret, ...(await tooLarge(git, present))])];
}

/** The untracked files that are held back. They are treated like ignored ones: no commit has them, and none waits for them. */
export async function heldBackUntracked(git: Git, status?: GitStatus): Promise<string[]> {
  const untracked = status
    ? status.files.filter((file) => file.status === "untracked").map(({ path }) => path)
    : await untrackedFiles(git, ["--exclude-standard"]);
  return heldBack(
    git,
    untracked.map((path) => ({ path, status: "untracked" })),
  );
}
