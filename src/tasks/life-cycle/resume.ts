import { existsSync, readdirSync, rmSync } from "node:fs";
import { ToolError } from "../../base/errors.js";
import { writeAtomically } from "../../base/files/atomic.js";
import { gitIn, resolveCommit } from "../../base/git/git.js";
import type { Task } from "../../store/work.js";
import { writeTaskCards } from "../cards/write.js";
import { findOpenTask, hasWorktree, restoringMarker } from "../lookup.js";
import { mainGit, type TaskServices } from "../services.js";
import { copyMissing } from "../worktree/copying.js";
import { withCheckpointOf } from "../worktree/history.js";
import { setupHasPassed } from "../worktree/setup.js";
import { addWorktree, movedWorktree, removeWorktree } from "../worktree/worktrees.js";
import { prepareTask } from "./start.js";
import { takeOver } from "./takeover.js";

/** Repairs or recreates a task's worktree after it was moved or deleted, or after the repository was moved. */
async function restore(services: TaskServices, task: Task): Promise<{ task: Task; note?: string }> {
  if (existsSync(task.path) && !existsSync(restoringMarker(task))) {
    await mainGit(services).attempt(["worktree", "repair", task.path]);
    if (hasWorktree(task)) return { task };
    throw new ToolError("CONFLICT", `${task.path} is no longer a git worktree.`, {
      next: "Ask the user to move that folder away, then resume again.",
    });
  }
  const path = await movedWorktree(services, task);
  if (path) {
    await services.store.tasks.update(task.id, { path });
    await writeTaskCards(services);
    return { task: { ...task, path }, note: `Its worktree has been moved to ${path}.` };
  }
  if (!(await resolveCommit(mainGit(services), `refs/heads/${task.branch}`)))
    throw new ToolError("NOT_FOUND", `Both the worktree and the branch ${task.branch} have been deleted.`, {
      next: "task.finish closes the task. To keep it, ask the user to make that branch again, and resume.",
    });
  writeAtomically(restoringMarker(task), "");
  await removeWorktree(services, task.path);
  await withCheckpointOf(services, task, () => addWorktree(services, task.path, [], task.branch));
  const note =
    "Its worktree was gone, and was made again from its branch. If it had uncommitted work, checkpoint.list shows how to get that back.";
  return { task, note };
}

/** Warns if the worktree looks wiped. `rm -rf *` leaves `.git` behind, so git still sees a valid worktree. */
async function warnIfEmptied({ signal }: TaskServices, { path }: Task): Promise<string[]> {
  if (readdirSync(path).some((name) => !name.startsWith("."))) return [];
  return (await gitIn(path, signal).output(["ls-files", "--deleted"]))
    ? ["Its worktree has been emptied. Unless that was meant, bring the files back with git restore . there."]
    : [];
}

/** Makes a task ready to work in again. Runs any setup and copying that was skipped, e.g. for lack of trust. */
export function resumeTask(services: TaskServices, { id }: Task): Promise<{ task: Task; warnings: string[] }> {
  const resume = async () => {
    const found = await findOpenTask(services.store, id);
    const taken = found.elsewhere ? await takeOver(services, found) : undefined;
    const given = taken?.task ?? found;
    const { task, note } = hasWorktree(given) ? { task: given, note: undefined } : await restore(services, given);
    const notes = taken?.warnings ?? (note ? [note] : await warnIfEmptied(services, task));
    if (hasWorktree(task) && setupHasPassed(services, task)) {
      await copyMissing(services, task.path);
      return { task, warnings: notes };
    }
    const { warnings, failure } = await prepareTask(services, task);
    rmSync(restoringMarker(task), { force: true });
    return { task, warnings: [...notes, ...warnings, ...(failure ? [failure.message] : [])] };
  };
  return services.store.hold(`task ${id}`, resume, services.signal);
}
