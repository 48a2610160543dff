import { ToolError } from "../../base/errors.js";
import type { Portal } from "../../portal/portal.js";
import { writeRun } from "../../tasks/runs/record.js";
import { startRun } from "../../tasks/runs/runs.js";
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
