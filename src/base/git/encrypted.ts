// Git holds the files of git-crypt encrypted, so a diff calls them binary. They are secret, so no diff of toolcrib's decrypts them.

import { splitDiff } from "../formats/diff-headers.js";
import { filesWithFilter } from "./filters.js";
import type { Git } from "./git.js";

/** Those of `paths` that git-crypt encrypts, with its default key or a named one. */
export const encryptedFiles = (git: Git, paths: string[]): Promise<string[]> =>
  filesWithFilter(git, paths, /^git-crypt/);

/** `command` is the git command that shows the change decrypted. */
export const encryptedNote = (command: string): string =>
  `Encrypted with git-crypt, so the change is not shown. A person can read it in an unlocked checkout, with ${command}`;

/** Adds a note to each encrypted file of a diff. Git's own line stays, so that a patch of this diff is still refused. */
export async function noteEncrypted(git: Git, diff: string, command: string): Promise<string> {
  if (!diff.includes("\nBinary files ")) return diff;
  const files = splitDiff(diff);
  const binary = files.filter(({ text }) => /\nBinary files .* differ\n$/.test(text));
  const paths = binary.flatMap(({ paths }) => paths);
  const encrypted = new Set(await encryptedFiles(git, paths));
  const isEncrypted = (file: (typeof files)[number]) =>
    binary.includes(file) && file.paths.some((path) => encrypted.has(path));
  return files.map((file) => file.text + (isEncrypted(file) ? `(${encryptedNote(command)})\n` : "")).join("");
}
