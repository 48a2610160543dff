import { existsSync } from "node:fs";
import { join } from "node:path";
import { ToolError } from "../../base/errors.js";
import { Trash } from "../../base/files/trash.js";
import { type Git, gitIn, resolveCommit } from "../../base/git/git.js";
import { gitDirOf } from "../../base/git/repository.js";
import { allExcept } from "../../base/git/staging.js";
import { newId } from "../../base/hash.js";
import { clip, plural } from "../../base/text.js";
import type { Task } from "../../store/work.js";
import { heldBackUntracked } from "../held-back.js";
import { isActive, runOf, stopRun } from "../runs/runs.js";
import { mainGit, type TaskServices } from "../services.js";
import { workingTree } from "../verification/evidence.js";
import { copyIgnored } from "../worktree/copying.js";
import { setupHasStarted, tearDown } from "../worktree/setup.js";
import { processesOf } from "../worktree/workplace.js";
import { addWorktree, adminFolderOf, movedWorktree, removeWorktree } from "../worktree/worktrees.js";
import { isMerged, recoveryRef, removeTask } from "./recovery.js";
import type { Trashed } from "./unique-files.js";
import { trashUniqueFiles } from "./unique-files.js";

const RECOVERY_AUTHOR = {
  GIT_AUTHOR_NAME: "toolcrib",
  GIT_AUTHOR_EMAIL: "toolcrib@localhost",
  GIT_COMMITTER_NAME: "toolcrib",
  GIT_COMMITTER_EMAIL: "toolcrib@localhost",
};

export interface Unsaved {
  /** Describes each kind of work that removing the task would lose. Empty if nothing would be lost. */
  losses: string[];
  /** The commit of the task's branch, and the worktree's HEAD if that differs. */
  heads: string[];
  /** Some of the work is in a submodule, a nested repository or a broken worktree, so a recovery ref cannot hold it. */
  nested: boolean;
}

/** Whether the task's folder exists but is no longer a git worktree. */
const isBroken = ({ path }: Task): boolean => existsSync(path) && !gitDirOf(path);

/** The latest commits of each submodule that are on no remote and under no tag. */
async function unpushedInSubmodules(git: Git): Promise<string> {
  if (!existsSync(join(git.root, ".gitmodules"))) return "";
  const log = "git log --oneline -3 HEAD --branches --not --remotes --tags";
  return (await git.attempt(["submodule", "foreach", "--quiet", "--recursive", log])).stdout.text;
}

/** What would be lost if the task's worktree and branch were removed. */
export async function unsavedWork(services: TaskServices, task: Task): Promise<Unsaved> {
  const main = mainGit(services);
  const own = gitDirOf(task.path) ? gitIn(task.path, services.signal) : undefined;
  const found = [await resolveCommit(main, `refs/heads/${task.branch}`), own && (await resolveCommit(own, "HEAD"))];
  const heads = [...new Set(found.filter((commit) => commit !== undefined))];
  const losses: string[] = [];
  for (const head of heads) {
    if (head === task.baseCommit || (await isMerged(services, task, head))) continue;
    // Unlike a ref, a glob may match nothing. The brackets keep git from appending "/*" to it.
    const target = `--glob=refs/heads/${task.target.slice(0, -1)}[${task.target.at(-1)}]`;
    const saved = [task.baseCommit, task.landedCommit ?? [], target].flat();
    const log = (await main.output(["log", "--format=%h %s", head, "--not", ...saved])).trim();
    losses.push(`${plural(log.split("\n").length, "commit")} not merged into ${task.target}:\n${clip(log, 1500)}`);
  }
  // What no commit takes is no reason to keep the task. It goes to the trash, like an ignored file.
  const pathspecs = allExcept(own ? await heldBackUntracked(own) : []);
  const statusAs = async (...flags: string[]) =>
    (await own?.output(["status", ...flags, "--ignore-submodules=none", "--", ...pathspecs])) ?? "";
  const status = await statusAs("--porcelain=v2", "--untracked-files=all");
  if (status) losses.push(`uncommitted changes:\n${clip((await statusAs("--short")).trimEnd(), 1500)}`);
  const inModules = own ? await unpushedInSubmodules(own) : "";
  if (inModules) losses.push(`commits in a submodule that no remote has:\n${inModules.trim()}`);
  const broken = isBroken(task);
  if (broken) losses.push("a folder that git no longer knows");
  // In porcelain v2, an "S" field marks a changed submodule, and an untracked "path/" is a nested repository.
  return { losses, heads, nested: broken || inModules !== "" || /^[12u] \S\S S|^\? .*\/"?$/m.test(status) };
}

/** Commits the task's unsaved work to its recovery ref. Returns whether that ref holds all of the work. */
async function saveToRecoveryRef(services: TaskServices, task: Task, { heads, nested }: Unsaved): Promise<boolean> {
  const main = mainGit(services);
  const current = existsSync(join(task.path, ".git"))
    ? await workingTree(gitIn(task.path, services.signal)).catch(() => undefined)
    : undefined;
  const parents = (heads.length > 0 ? heads : [task.baseCommit]).flatMap((head) => ["-p", head]);
  const commit = await main.output(["commit-tree", "--no-gpg-sign", current ?? `${parents[1]}^{tree}`, ...parents], {
    env: RECOVERY_AUTHOR,
    stdin: `What was left of: ${task.title}`,
  });
  await main.output(["update-ref", recoveryRef(task), commit.trim()]);
  return !existsSync(task.path) || (current !== undefined && !nested);
}

function trashWorktree(services: TaskServices, task: Task, trash: Trash): string {
  const trashId = newId("del");
  const admin = adminFolderOf(services, task.path);
  trash.put(trashId, { absolute: task.path, path: `${task.id}-worktree` });
  if (admin && existsSync(join(admin, "modules")))
    trash.put(newId("del"), { absolute: join(admin, "modules"), path: `${task.id}-submodules` });
  return trashId;
}

/**
 * Moves to the trash what removing the worktree would destroy. `kept` is the commit that holds the task's work. If there
 * is none, or if single files cannot be moved, the whole worktree goes.
 */
export async function trashWhatIsLeft(services: TaskServices, task: Task, kept: string | undefined): Promise<Closed> {
  const trash = new Trash(services.stateFolder, services.repository.main);
  const { trashed, isComplete } = kept
    ? await trashUniqueFiles(services, task, kept, trash)
    : { trashed: [], isComplete: false };
  return {
    ...(trashed.length > 0 && { trashed }),
    ...(!isComplete && { trashId: trashWorktree(services, task, trash) }),
  };
}

/** Says in sentences what went to the trash. */
export const describeTrash = ({ trashed = [], trashId }: Closed): string[] => [
  ...trashed.map(({ path, id }) => `${path}, which git does not hold, is in the trash as ${id}.`),
  ...(trashId ? [`Its whole worktree is in the trash as ${trashId}.`] : []),
];

/**
 * Runs `[tasks] teardown`. If the worktree was deleted by hand, the task's database may still exist, so teardown runs
 * in a temporary new worktree.
 */
async function tearDownTask(
  services: TaskServices,
  task: Task,
  { heads: [head = task.baseCommit] }: Unsaved,
): Promise<string[]> {
  // If toolcrib never ran setup in an adopted worktree, what is there belongs to whoever made the worktree.
  if (task.adopted && !setupHasStarted(services, task)) return [];
  if (services.settings.tasks.teardown.length === 0 || existsSync(task.path)) return tearDown(services, task);
  await removeWorktree(services, task.path);
  await addWorktree(services, task.path, ["--detach"], head);
  await copyIgnored(services, task.path);
  return tearDown(services, task).finally(() => removeWorktree(services, task.path));
}

export interface Closed {
  recoveryRef?: string;
  /** Set if the whole worktree was moved to the trash, because the recovery ref could not hold all its work. */
  trashId?: string;
  /** The files and folders that existed nowhere else, such as ignored ones. */
  trashed?: Trashed[];
  /** The path of an adopted worktree, which is left in place along with its branch. */
  kept?: string;
  warnings?: string[];
}

export function refuseLoss(task: Task, { losses }: Unsaved): void {
  if (losses.length === 0) return;
  const keep = isBroken(task) ? "task.resume" : "verify, git.commit, and task.merge or task.pr";
  throw new ToolError(
    "CONFLICT",
    `${task.id} and its branch ${task.branch} were kept, since it has ${losses.join("\nand ")}`,
    {
      next: `To keep it: ${keep}. To drop that work, add force: true, which asks the user and keeps it under a recovery ref.`,
    },
  );
}

/** For a task on another machine. Its unsaved work cannot be seen from here, so it must be merged, or forced. */
export function requireMergedOrForced(
  { id, elsewhere, mergedAt, landedCommit }: Task,
  force: boolean | undefined,
): void {
  if (force || mergedAt || landedCommit) return;
  throw new ToolError("CONFLICT", `${id} is on the machine ${elsewhere}, and is not merged.`, {
    next: "task.resume takes it over. To close it as it is, add force: true, which asks the user.",
  });
}

/** Throws if the worktree was moved or locked, because a person who did that means to keep it. */
async function refuseIfMovedOrLocked(services: TaskServices, task: Task, force: boolean): Promise<void> {
  const moved = await movedWorktree(services, task);
  const admin = adminFolderOf(services, task.path);
  if (moved)
    throw new ToolError("CONFLICT", `The worktree of ${task.id} has been moved to ${moved}.`, {
      next: "task.resume follows it there.",
    });
  if (force || task.adopted || !admin || !existsSync(join(admin, "locked"))) return;
  throw new ToolError("CONFLICT", `The worktree of ${task.id} is locked.`, {
    next: `Ask the user to run git worktree unlock ${task.path}.`,
  });
}

/**
 * Removes a task's worktree and branch. `beforeRemoval` runs once the removal is certain. The worktree's locks are held
 * throughout, so no call can edit it between the check for unsaved work and the removal.
 */
export function closeTask(
  services: TaskServices,
  task: Task,
  force: boolean,
  beforeRemoval?: () => Promise<unknown>,
): Promise<Closed> {
  const { locks, store, signal } = services;
  const close = async (): Promise<Closed> => {
    const now = await store.tasks.get(task.id);
    if (now?.status !== "open") return {};
    if (now.elsewhere) {
      requireMergedOrForced(now, force);
      await beforeRemoval?.();
      await store.tasks.update(task.id, { status: "finished" });
      return { warnings: [`Its worktree is still on ${now.elsewhere}, until task.cleanup runs there.`] };
    }
    await refuseIfMovedOrLocked(services, task, force);
    const processes = processesOf(services, task);
    const run = runOf(services, task.id);
    if (processes.running().length > 0 || (run && isActive(run))) {
      // Check before stopping the servers, so that a refusal leaves them running. Check again below, when they can no
      // longer write files.
      if (!force) refuseLoss(task, await unsavedWork(services, task));
      await Promise.all([processes.stopAll(), stopRun(services, task.id)]);
    }
    const unsaved = await unsavedWork(services, task);
    if (!force) refuseLoss(task, unsaved);
    await beforeRemoval?.();
    const closed: Closed = unsaved.losses.length > 0 ? { recoveryRef: recoveryRef(task) } : {};
    let allKept = !closed.recoveryRef || (await saveToRecoveryRef(services, task, unsaved));

    const warnings = await tearDownTask(services, task, unsaved);
    // Check once more: teardown takes time, and a host's own tools can edit files without taking the lock.
    const late = services.settings.tasks.teardown.length > 0 && !task.adopted && (await unsavedWork(services, task));
    if (late && late.losses.join() !== unsaved.losses.join()) {
      closed.recoveryRef = recoveryRef(task);
      const earlier = await resolveCommit(mainGit(services), closed.recoveryRef);
      if (earlier) late.heads.push(earlier);
      allKept = (await saveToRecoveryRef(services, task, late)) && allKept;
      warnings.push(`Files changed during its teardown, and are kept under ${closed.recoveryRef}.`);
    }

    if (task.adopted) closed.kept = task.path;
    else
      Object.assign(
        closed,
        await trashWhatIsLeft(services, task, allKept ? (closed.recoveryRef ?? "HEAD") : undefined),
      );
    await store.tasks.update(task.id, { status: "finishing", owner: locks.presence() });
    await removeTask(services, { ...task, status: "finishing" });
    return { ...closed, ...(warnings.length > 0 && { warnings }) };
  };
  return store.hold(
    `task ${task.id}`,
    () => locks.hold(`index ${task.path}`, () => locks.hold(`files ${task.path}`, close, signal), signal),
    signal,
  );
}
