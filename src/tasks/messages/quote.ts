// The line that a person's message is about.

import { readFileSync } from "node:fs";
import { ToolError } from "../../base/errors.js";
import { entryAt, locate } from "../../base/files/paths.js";
import { decodeText } from "../../base/files/text-file.js";
import { listChanges } from "../../base/git/changes.js";
import { checkoutAt } from "../../base/git/repository.js";
import { MIB, plural } from "../../base/text.js";
import { isSecretFile } from "../../policy/secrets/secret-files.js";
import type { Task } from "../../store/work.js";
import { hasWorktree } from "../lookup.js";
import { readFileDiff } from "../review/diff.js";
import { unmergedRange } from "../review/ranges.js";
import { mainGit, type TaskServices } from "../services.js";
import type { Comment } from "./send.js";

/** The text of the line that had this number, if the hunks remove it. */
function removedLine(hunks: string, line: number): string | undefined {
  let number = 0;
  for (const row of hunks.split(/\r?\n/)) {
    if (row.startsWith("-") && number === line) return row.slice(1);
    if (/^[- ]/.test(row)) number++;
    else number = Number(/^@@ -(\d+)/.exec(row)?.[1] ?? number);
  }
  return undefined;
}

const tooShort = (path: string, lines: number) =>
  new ToolError("VALIDATION_ERROR", `${path} has only ${plural(lines, "line")}.`, { next: "Name one of them." });

/** A line's text, and its path from the worktree's root. One that the worktree lacks is looked for among those that the task removed. */
export async function quoteLine(
  services: TaskServices,
  task: Task,
  given: string,
  line: number,
): Promise<Omit<Comment, "text">> {
  if (task.elsewhere || !hasWorktree(task)) return { path: given, line };
  const { path, absolute } = locate(checkoutAt(task.path, services.stateFolder), given);
  const entry = entryAt(absolute);
  const lines =
    entry?.isFile() && entry.size < 32 * MIB
      ? decodeText(readFileSync(absolute), path)?.text.replace(/\n$/, "").split(/\r?\n/)
      : undefined;
  if (entry?.isFile() && (!lines || line <= lines.length))
    return { path, line, code: isSecretFile(given) ? undefined : lines?.[line - 1] };

  const range = await unmergedRange(services, task);
  const code = removedLine((await readFileDiff(services, range, path)) ?? "", line);
  if (code !== undefined) return { path, line, code, isRemoved: true };
  if (lines) throw tooShort(path, lines.length);
  const change = (await listChanges(mainGit(services), range.from, range.to)).find(
    (each) => (each.from ?? each.path) === path,
  );
  if (change?.status !== "deleted")
    throw new ToolError(
      "NOT_FOUND",
      change?.from ? `The task has renamed ${path} to ${change.path}.` : `The task has no file ${path}.`,
      { next: `toolcrib diff ${task.slug} shows its changes.` },
    );
  if (change.removed && line > change.removed) throw tooShort(path, change.removed);
  // The diff shows no lines of a secret or a binary file.
  return { path, line, isRemoved: true };
}
