import { realpathSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { ToolError } from "../../../base/errors.js";
import { relativePath } from "../../../base/files/paths.js";
import { isObject } from "../../../base/formats/json.js";
import { locateRepository } from "../../../base/git/repository.js";
import { oneLineOf } from "../../../base/terminal-text.js";
import { listPaths, plural } from "../../../base/text.js";
import { localTime, print, printJson, printTable, warn } from "../output.js";
import { callTool } from "../session.js";

export async function checkpoints(
  cwd: string,
  flags: { task?: string; limit?: number; json?: boolean },
): Promise<void> {
  const listed = await listCheckpoints(cwd, flags.task, flags.limit);
  const rows = listed.checkpoints.map(({ id, createdAt, tool, files, totalFiles = files.length }) => {
    const more = totalFiles > 3 ? ` and ${totalFiles - 3} more` : "";
    return [id, localTime(createdAt), tool, oneLineOf(files.slice(0, 3).join(", ")) + more];
  });
  if (flags.json) printJson(listed);
  else printTable(["ID", "MADE", "BEFORE", "WHICH CHANGED"], rows, "No call has changed a file here yet.");
}

const listCheckpoints = (cwd: string, task: string | undefined, limit: number | undefined) =>
  task === "none"
    ? callTool(cwd, "checkpoint.list", { limit }, task)
    : callTool(cwd, "checkpoint.list", { task, limit });

async function newestCheckpoint(cwd: string, task: string | undefined): Promise<string> {
  const [newest] = (await listCheckpoints(cwd, task, 1)).checkpoints;
  // Whoever undoes twice may want to go further back, or forward again.
  if (newest?.tool === "checkpoint.restore")
    throw new ToolError("CONFLICT", "The last change was itself a restore, so say which checkpoint you want.", {
      next: `toolcrib undo ${newest.id} takes that restore back. To go further back, choose from toolcrib checkpoints${task ? ` --task ${task}` : ""}.`,
    });
  if (newest) return newest.id;
  throw new ToolError("NOT_FOUND", "There is nothing to undo: no call has changed a file here.", {
    next: "For a task's files, add --task. toolcrib tasks lists them.",
  });
}

/** Restores a checkpoint in the checkout that it belongs to, or in this one if its task is finished. */
export async function undo(
  cwd: string,
  given: string | undefined,
  flags: { task?: string; path?: string[]; json?: boolean },
) {
  const id = given ?? (await newestCheckpoint(cwd, flags.task));
  // A path counts from the current folder, as in git. Another checkout has the same folders.
  const { root } = locateRepository(cwd);
  const paths = flags.path?.map((path) =>
    isAbsolute(path) ? path : relativePath(root, resolve(realpathSync(cwd), path)) || ".",
  );
  const restore = (taskSession?: string) => callTool(cwd, "checkpoint.restore", { id, paths }, taskSession);
  const restored = await restore().catch((error: unknown) => {
    const owner = error instanceof ToolError && isObject(error.data) ? error.data.taskSession : undefined;
    return typeof owner === "string" ? restore(owner) : Promise.reject(error);
  });
  if (flags.json) return printJson(restored);
  const { files, undo: next, warnings = [] } = restored;
  if (next)
    print(
      `Restored ${plural(files.length, "file")} to ${id}: ${listPaths(files)}.\nTo take that back: toolcrib undo ${next}`,
    );
  for (const warning of warnings) warn(warning);
}
