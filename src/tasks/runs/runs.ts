// Starts, wakes and stops the process that runs a task's host unattended.

import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { namesIn } from "../../base/files/paths.js";
import { packagePath } from "../../base/package.js";
import { DATABASE_URL } from "../../base/process/environment.js";
import { poll } from "../../base/waiting.js";
import type { Task } from "../../store/work.js";
import { Processes } from "../processes/processes.js";
import { stopFile } from "../processes/records.js";
import type { TaskServices } from "../services.js";
import { isInUse } from "../worktree/workplace.js";
import { type RunRecord, readRun, runFolder, writeRun } from "./record.js";

const NAME = "host";
const KILLED = "Its process was killed, or the machine was restarted.";

const processesOfRun = ({ stateFolder, locks }: TaskServices, task: string) =>
  new Processes(join(runFolder(stateFolder, task), "processes"), locks);

export const isActive = ({ state }: Pick<RunRecord, "state">): boolean => state === "queued" || state === "working";

/** A task's run. One whose process has died, as in a reboot, has failed. */
export function runOf(services: TaskServices, task: string): RunRecord | undefined {
  const first = readRun(services.stateFolder, task);
  if (!first || !isActive(first) || processesOfRun(services, task).running().length > 0) return first;
  // Read it again, because the process may have recorded its end since the first read.
  const run = readRun(services.stateFolder, task);
  return run && isActive(run) ? { ...run, state: "failed", problem: KILLED } : run;
}

const lossOfWorktree = ({ id, path }: Task) =>
  existsSync(path) ? undefined : `Its worktree is gone, and toolcrib resume ${id} makes it again.`;

/** Why a run's process was told to end, as every process is at a shutdown. Undefined if a person has stopped the run. */
export const whyInterrupted = (services: TaskServices, task: Task): string | undefined =>
  existsSync(stopFile(processesOfRun(services, task.id).folderOf(NAME))) ? undefined : (lossOfWorktree(task) ?? KILLED);

/** The run's own process holds this lock while it decides to end, so that no message slips between its last look and its end. */
export const holdingRun = <T>({ locks }: TaskServices, task: string, action: () => Promise<T>): Promise<T> =>
  locks.hold(`run ${task}`, action);

async function launch(services: TaskServices, task: Task, record: RunRecord): Promise<void> {
  const { stateFolder, repository } = services;
  const problem = lossOfWorktree(task);
  if (problem) return writeRun(stateFolder, task.id, { ...record, state: "failed", problem });
  const processes = processesOfRun(services, task.id);
  await poll(() => processes.running().length === 0 || undefined, AbortSignal.timeout(30_000));
  const argv = [process.execPath, packagePath("dist", "library", "run-host.js"), task.id];
  const job = {
    stateFolder,
    command: record.host,
    argv,
    root: task.path,
    cwd: repository.main,
    env: { [DATABASE_URL]: process.env[DATABASE_URL] },
    secrets: [],
  };
  await processes.start(NAME, async () => job);
  // The new process waits for the lock, so nobody sees a run that is queued and has no process.
  writeRun(stateFolder, task.id, { ...record, state: "queued", problem: undefined });
}

export async function startRun(
  services: TaskServices,
  task: Task,
  run: Pick<RunRecord, "host" | "args" | "prompt">,
): Promise<void> {
  const { stateFolder, store } = services;
  // A run's files are kept for as long as the store remembers its task. An open task may be in another store than this
  // terminal's, if only some terminals have the address of the shared one.
  const open = namesIn(join(stateFolder, "workplaces"));
  for (const id of namesIn(runFolder(stateFolder, "")))
    if (!open.includes(id) && !(await store.tasks.get(id)))
      rmSync(runFolder(stateFolder, id), { recursive: true, force: true });
  await holdingRun(services, task.id, () => launch(services, task, { ...run, state: "queued", usage: {} }));
}

/** Resumes a task's ended run, so that it takes its unread messages. Returns false if it has none, or a person has taken it over. */
export async function wakeRun(services: TaskServices, id: string): Promise<boolean> {
  if (!readRun(services.stateFolder, id)) return false;
  return holdingRun(services, id, async () => {
    const run = runOf(services, id);
    const task = await services.store.tasks.get(id);
    if (!run || isActive(run) || task?.status !== "open" || task.elsewhere || isInUse(services, task)) return false;
    await launch(services, task, run);
    return true;
  });
}

/**
 * Ends a task's run, with all that it has started. Returns whether it was active. A run that has failed counts as stopped from
 * now on, since the person knows of it.
 */
export async function stopRun(services: TaskServices, task: string): Promise<boolean> {
  const run = runOf(services, task);
  await processesOfRun(services, task).stopAll();
  if (!run || run.state === "ended" || run.state === "stopped") return false;
  await holdingRun(services, task, async () => {
    const last = readRun(services.stateFolder, task);
    // Its process records the stop itself, unless it had to be killed.
    if (last && last.state !== "ended" && processesOfRun(services, task).running().length === 0)
      writeRun(services.stateFolder, task, { ...last, state: "stopped", problem: undefined });
  });
  return isActive(run);
}

/** Waits until a task's run has ended, and returns it. */
export const endOfRun = (
  services: TaskServices,
  task: string,
  signal: AbortSignal,
  onLook: () => unknown,
): Promise<RunRecord> =>
  poll(
    async () => {
      const run = runOf(services, task);
      const isOver = run && !isActive(run) && processesOfRun(services, task).running().length === 0;
      await onLook();
      return isOver ? run : undefined;
    },
    signal,
    200,
  );
