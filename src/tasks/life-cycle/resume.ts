import { existsSync, readdirSync, rmSync } from "node:fs";
import { ToolError } from "../../base/errors.js";
import { writeAtomically } from "../../base/files/atomic.js";
import { gitIn, resolveCommit } from "../../base/git/git.js";
import type { Task } from "../../store/work.js";
import { findOpenTask, hasWorktree, restoringMark } from "../lookup.js";
import { mainGit, type Workshop } from "../services.js";
import { postBoard } from "../status/write-task-cards.js";
import { copyMissing } from "../worktree/copying.js";
import { wasSetUp } from "../worktree/setup.js";
import { addWorktree, movedWorktree, removeWorktree } from "../worktree/worktrees.js";
import { makeReady } from "./start.js";
import { takeOver } from "./takeover.js";

/** Brings a task's worktree back, where it or the repository has been moved, or it has been deleted. */
async function restore(workshop: Workshop, task: Task): Promise<{ task: Task; note?: string }> {
  if (existsSync(task.path) && !existsSync(restoringMark(task))) {
    await mainGit(workshop).attempt(["worktree", "repair", task.path]);
    if (hasWorktree(task)) return { task };
    throw new ToolError("CONFLICT", `${task.path} is no longer a git worktree.`, {
      next: "Ask the user to move that folder away, then resume again.",
    });
  }
  const path = await movedWorktree(workshop, task);
  if (path) {
    await workshop.store.tasks.update(task.id, { path });
    await postBoard(workshop);
    return { task: { ...task, path }, note: `Its worktree has been moved to ${path}.` };
  }
  if (!(await resolveCommit(mainGit(workshop), `refs/heads/${task.branch}`)))
    throw new ToolError("NOT_FOUND", `Both the worktree and the branch ${task.branch} have been deleted.`, {
      next: "task.finish closes the task. To keep it, ask the user to make that branch again, and resume.",
    });
  writeAtomically(restoringMark(task), "");
  await removeWorktree(workshop, task.path);
  await addWorktree(workshop, task.path, [], task.branch);
  return { task, note: "Its worktree was gone, and was made again from its branch." };
}

/** `rm -rf *` spares the names with a dot, so git still knows the folder. */
async function warnIfEmptied({ signal }: Workshop, { path }: Task): Promise<string[]> {
  if (readdirSync(path).some((name) => !name.startsWith("."))) return [];
  return (await gitIn(path, signal).output(["ls-files", "--deleted"]))
    ? ["Its worktree has been emptied. Unless that was meant, bring the files back with git restore . there."]
    : [];
}

/** Makes a task fit to work in again. It gets the setup and the copies that it lacks, as for want of trust. */
export function resumeTask(workshop: Workshop, { id }: Task): Promise<{ task: Task; warnings: string[] }> {
  const resume = async () => {
    const found = await findOpenTask(workshop.store, id);
    const taken = found.elsewhere ? await takeOver(workshop, found) : undefined;
    const given = taken?.task ?? found;
    const { task, note } = hasWorktree(given) ? { task: given, note: undefined } : await restore(workshop, given);
    const notes = taken?.warnings ?? (note ? [note] : await warnIfEmptied(workshop, task));
    if (hasWorktree(task) && wasSetUp(workshop, task)) {
      await copyMissing(workshop, task.path);
      return { task, warnings: notes };
    }
    const { warnings, failure } = await makeReady(workshop, task);
    rmSync(restoringMark(task), { force: true });
    return { task, warnings: [...notes, ...warnings, ...(failure ? [failure.message] : [])] };
  };
  return workshop.store.hold(`task ${id}`, resume, workshop.signal);
}
