import { spawn } from "node:child_process";
import { join } from "node:path";
import { writeAtomically } from "../../base/files/atomic.js";
import { readSmallText } from "../../base/formats/small-text.js";
import { childEnvironment } from "../../base/process/environment.js";
import { inShell } from "../../base/process/process.js";
import { noteInUse } from "../../base/repositories.js";
import { printable } from "../../base/text.js";
import type { TaskServices } from "../services.js";
import type { Need } from "./needs.js";

interface News extends Need {
  task: string | null;
  tool?: string;
  /** Why a request is made. By default, the need's text. */
  reason?: string;
}

/** Runs the user's `[approvals] notify` command. Details go in variables, so the shell cannot run them as code. */
export function notify(
  { settings, repository }: TaskServices,
  { kind, id = "", text, task, tool = "", reason = text }: News,
): void {
  noteInUse(repository);
  if (!settings.approvals.notify) return;
  const [program = "", ...args] = inShell(settings.approvals.notify, repository.main);
  const env = childEnvironment({
    TOOLCRIB_NEED: kind,
    TOOLCRIB_NEED_TEXT: printable(text),
    TOOLCRIB_NEED_TASK: task ?? "",
    TOOLCRIB_APPROVAL_ID: id,
    TOOLCRIB_APPROVAL_TOOL: tool,
    TOOLCRIB_APPROVAL_REASON: printable(reason),
  });
  spawn(program, args, { cwd: repository.main, env, stdio: "ignore", detached: true })
    .on("error", (error) => process.emitWarning(`[approvals] notify did not start: ${error.message}`))
    .unref();
}

/** Tells the user that a task's agent has stopped and left something to look at. They hear of each state of its files once. */
export async function notifyOfStop(services: TaskServices, id: string): Promise<void> {
  const task = services.settings.approvals.notify ? await services.store.tasks.get(id) : undefined;
  if (task?.status !== "open") return;
  const [{ readActivity, statusOfTask }, { gitFactsOf, readRefs }] = await Promise.all([
    import("./task-status.js"),
    import("./git-facts.js"),
  ]);
  const facts = await gitFactsOf(services, task, await readRefs(services, [task]));
  const { needs } = await statusOfTask(services, task, await readActivity(services), facts);
  // Requests and questions were announced when they were made.
  const need = needs.find(({ kind }) => kind !== "approval" && kind !== "question");
  const folder = join(services.stateFolder, "workplaces", id);
  const state = `${need?.text} ${facts.tree}`;
  if (!need || readSmallText(folder, "notified", []) === state) return;
  writeAtomically(join(folder, "notified"), state);
  notify(services, { kind: need.kind, text: `${task.title}: ${need.text}`, task: id });
}
