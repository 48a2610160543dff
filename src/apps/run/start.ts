import type { Portal } from "../../portal/portal.js";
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
  const started = await startTask({ title: goal.title, ...origin });
  const task = await portal.store.tasks.get(started.taskSession);
  if (task) await startRun((await portal.context()).taskServices, task, { host: host.id, args, prompt: goal.prompt });
  return started;
}
