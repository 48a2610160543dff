import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ToolError } from "../../base/errors.js";
import { sniff } from "../../base/files/media.js";
import { entryAt } from "../../base/files/paths.js";
import { type Git, pathsIn } from "../../base/git/git.js";
import type { ChangedFile, GitStatus } from "../../base/git/status.js";
import { MIB } from "../../base/text.js";
import { isSecretFile, mayBeSecretFile } from "../../policy/secrets/secret-files.js";

/** Git does not merge a file of this size as text, so it cannot contain conflict markers. */
const MAX_TEXT_MERGE_BYTES = 512 * MIB;

const MAX_SHOWN_LENGTH = 4000;

export function refuseFiles(files: ChangedFile[], message: (names: string) => string, next: string): void {
  if (files.length > 0) throw new ToolError("CONFLICT", message(files.map(({ path }) => path).join(", ")), { next });
}

/** Throws if a conflict looks unresolved. Call it before staging, because staging marks every conflict as resolved. */
export async function refuseUnresolved(git: Git, { files, inProgress }: GitStatus): Promise<void> {
  const suspects = files.filter(({ status }) => inProgress || status === "conflicted");
  if (suspects.length === 0) return;
  const contentOf = ({ path }: ChangedFile) => {
    const entry = entryAt(join(git.root, path));
    return entry?.isFile() && entry.size < MAX_TEXT_MERGE_BYTES ? readFileSync(join(git.root, path)) : undefined;
  };
  const marked = suspects.filter((file) => /^(<{7}|>{7}) /m.test(contentOf(file)?.toString("latin1") ?? ""));
  refuseFiles(
    marked,
    (names) => `Conflict markers remain in ${names}.`,
    "Resolve them with fs.edit, then repeat this call.",
  );

  // Binary files, and files that one side deleted, get no markers. Index stages 2 and 3 are the two sides.
  const stages = (await git.output(["ls-files", "--unmerged", "-z"])).split("\0");
  const onBothSides = (path: string) =>
    ["2", "3"].every((side) => stages.some((entry) => entry.endsWith(` ${side}\t${path}`)));
  const undecided = suspects.filter((file) => {
    if (file.status !== "conflicted" || !entryAt(join(git.root, file.path))) return false;
    const content = contentOf(file);
    return !content || !onBothSides(file.path) || sniff(content).kind !== "text";
  });
  refuseFiles(
    undecided,
    (names) => `These have a conflict that markers cannot show: ${names}.`,
    "Decide each, and settle it with git add or git rm through shell.run.",
  );
}

/** The marked passages of `files`, each under its path and line, so that they need not be looked up. Undefined if they are too long to show whole. */
export function markedPassages(root: string, files: string[]): string | undefined {
  let shown = "";
  for (const path of files) {
    const entry = entryAt(join(root, path));
    if (!entry?.isFile() || entry.size > MIB || isSecretFile(path) || mayBeSecretFile(path)) return undefined;
    let isInside = false;
    for (const [index, line] of readFileSync(join(root, path), "utf8").split(/\r?\n/).entries()) {
      if (line.startsWith("<<<<<<< ")) {
        shown += `${path}:${index + 1}\n`;
        isInside = true;
      }
      if (isInside) shown += `${line}\n`;
      if (line.startsWith(">>>>>>> ")) isInside = false;
    }
    if (shown.length > MAX_SHOWN_LENGTH) return undefined;
  }
  return shown || undefined;
}

export async function conflictedFiles(git: Git): Promise<string[]> {
  return pathsIn(await git.output(["diff", "--name-only", "-z", "--diff-filter=U"]));
}
