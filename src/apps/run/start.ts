import { ToolError } from "../../base/errors.js";
import type { Portal } from "../../portal/portal.js";
import type { Task } from "../../store/work.js";
import { writeRun } from "../../tasks/runs/record.js";
import { holdingRun, isActive, runOf, startRun } from "../../tasks/runs/runs.js";
import type { TaskServices } from "../../tasks/services.js";
import type { DataOf, InputOf } from "../../tools/types.js";
import { goalOf } from "./prompt.js";
import { requireSafeHost } from "./requirements.js";

export interface RunRequest extends Pick<InputOf<"task.start">, "stream" | "base"> {
  title: string;
  host: string;
  prompt?: string | undefined;
  args: string[];
}

/** Starts a task with a host at work in it. `startTask` makes the call, in the way of the terminal or the console. */
export async function startTaskWithHost(
  portal: Portal,
  { title, host: name, prompt, args, ...origin }: RunRequest,
  startTask: (input: InputOf<"task.start">) => Promise<DataOf<"task.start">>,
  signal?: AbortSignal,
): Promise<DataOf<"task.start">> {
  const { host } = await requireSafeHost(portal.repository, portal.repository.main, name, args);
  const goal = await goalOf(portal, title, prompt, signal);
  const { taskServices } = await portal.context();
  const run = { host: host.id, args, prompt: goal.prompt };
  const started = await startTask({ title: goal.title, ...origin }).catch((error: unknown) => {
    if (!(error instanceof ToolError) || !error.data || !("taskSession" in error.data)) throw error;
    // The task is there though its setup has failed, so keep the prompt for a later start.
    const id = String(error.data.taskSession);
    const problem = `Its setup failed, so ${host.title} was not started. toolcrib resume ${id} runs setup again.`;
    writeRun(taskServices.stateFolder, id, { ...run, state: "failed", problem, usage: {} });
    throw new ToolError(error.code, error.message, {
      next: `The task and its prompt are kept. Mend the cause, and run toolcrib resume ${id}, which runs setup again. A message then starts ${host.title}: toolcrib tell ${id} "Go on."`,
    });
  });
  const task = await portal.store.tasks.get(started.taskSession);
  if (task) await startRun(taskServices, task, run);
  return started;
}

/** Replaces the person's arguments for the host, for all later turns of a task's run. */
export const replaceHostArgs = (services: TaskServices, task: Task, args: string[]): Promise<void> =>
  holdingRun(services, task.id, async () => {
    const run = runOf(services, task.id);
    if (!run)
      throw new ToolError("NOT_FOUND", `Nothing was sent: the task ${task.id} has no run on this machine.`, {
        next: "Leave out --host-args.",
      });
    if (isActive(run))
      throw new ToolError("CONFLICT", "Nothing was sent: a host's arguments cannot change until its run has ended.", {
        next: `Run toolcrib wait ${task.id} or toolcrib stop ${task.id} first.`,
      });
    await requireSafeHost(services.repository, task.path, run.host, args);
    writeRun(services.stateFolder, task.id, { ...run, args });
  });
