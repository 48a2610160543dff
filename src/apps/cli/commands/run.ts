import { once } from "node:events";
import { fstatSync } from "node:fs";
import { ToolError } from "../../../base/errors.js";
import { decodeAnyText } from "../../../base/formats/small-text.js";
import { refuseInsidePortal } from "../../../base/process/ancestry.js";
import { readLimited } from "../../../base/streams.js";
import { oneLineOf } from "../../../base/terminal-text.js";
import { plural } from "../../../base/text.js";
import { within } from "../../../base/waiting.js";
import type { Portal } from "../../../portal/portal.js";
import { findAnyTask } from "../../../tasks/lookup.js";
import { describeUsage, type RunEntry, readRunLog } from "../../../tasks/runs/log.js";
import { readRun } from "../../../tasks/runs/record.js";
import { endOfRun, stopRun } from "../../../tasks/runs/runs.js";
import { type Need, needOfApproval, needOfQuestion } from "../../../tasks/status/needs.js";
import { statusOfTasks } from "../../../tasks/status/task-status.js";
import { MAX_PROMPT_BYTES } from "../../run/prompt.js";
import { type RunRequest, startTaskWithHost } from "../../run/start.js";
import { EXIT, print, printJson, warn } from "../output.js";
import { folderOfTask } from "../repositories.js";
import { withPortal } from "../session.js";
import { startTask } from "./host-in-task.js";

/** How long to wait for the first bytes from a program that has started this one, and may never write any. */
const STDIN_WAIT_MS = 200;
const INTERRUPTED = 130;

/** Reads a prompt that is piped in. Without `isAskedFor`, an open stream that stays silent counts as none. */
async function promptOnStdin(isAskedFor: boolean): Promise<string | undefined> {
  const { stdin } = process;
  const stats = fstatSync(0);
  const isMeant = isAskedFor || stats.isFile() || stats.isFIFO();
  if (!isMeant && (stdin.isTTY || !(await within(once(stdin, "readable"), STDIN_WAIT_MS)))) return void stdin.destroy();
  // A longer prompt is refused for its size, however much more there is.
  return decodeAnyText(await readLimited(stdin, 4 * MAX_PROMPT_BYTES)).replaceAll("\r\n", "\n");
}

/** Runs `action` on a task that has a run. */
async function withRun<T>(
  cwd: string,
  name: string,
  action: (found: Awaited<ReturnType<typeof find>>, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  return withPortal(await folderOfTask(cwd, name), async (portal, signal) => action(await find(portal, name), signal));
}

async function find(portal: Portal, name: string) {
  const task = await findAnyTask(portal.store, name);
  const { taskServices } = await portal.context();
  if (readRun(taskServices.stateFolder, task.id)) return { task, taskServices };
  const where = task.elsewhere ? `on this machine: it is on ${task.elsewhere}` : "that toolcrib run has started";
  throw new ToolError("NOT_FOUND", `The task ${task.id} has no host ${where}.`, {
    next: "toolcrib traces shows its calls, and toolcrib stop --process NAME stops one of its processes.",
  });
}

const describeNeed = ({ kind, id, text }: Need) =>
  oneLineOf(`${kind}${id && (kind === "approval" || kind === "question") ? ` ${id}` : ""}: ${text}`);

/** Waits for the end of a run, and says how it ended. Ctrl-C ends only the wait. */
export function wait(cwd: string, name: string, { json }: { json?: boolean }): Promise<number> {
  return withRun(cwd, name, async ({ task, taskServices }, signal) => {
    const shown = new Set<string>();
    // The agent may wait for its answer instead of ending its turn, so show what it asks as that comes.
    async function showRequests(): Promise<void> {
      const { approvals, questions } = taskServices.store;
      const isOwn = (request: { task: string | null }) => request.task === task.id;
      const lines = [
        ...(await approvals.pending()).filter(isOwn).map(needOfApproval),
        ...(await questions.pending()).filter(isOwn).map(needOfQuestion),
      ].map(describeNeed);
      for (const line of lines.filter((each) => !shown.has(each))) {
        shown.add(line);
        warn(line);
      }
    }
    const run = await endOfRun(taskServices, task.id, signal, showRequests).catch((error: unknown) =>
      signal.aborted ? undefined : Promise.reject(error),
    );
    if (!run) return INTERRUPTED;
    const now = (await taskServices.store.tasks.get(task.id)) ?? task;
    const [status] = now.status === "open" ? await statusOfTasks(taskServices, [now]) : [];
    const { state, summary, problem, usage } = run;
    const needs = status?.needs ?? [];
    if (json)
      printJson({ taskSession: task.id, path: task.path, branch: task.branch, state, summary, problem, usage, needs });
    else {
      print(state === "ended" ? (summary ?? "") : "");
      const told = needs.map(describeNeed).filter((line) => !shown.has(line));
      const unread = status?.unreadMessages;
      if (unread && status.state === "in use")
        told.push(`It has not read ${plural(unread, "message")}, because a command of yours runs in its task.`);
      warn(
        [state === "stopped" && "It was stopped.", needs.length === 0 && problem, ...told, describeUsage(usage)]
          .filter(Boolean)
          .join("\n"),
      );
    }
    return state === "ended" ? EXIT.ok : EXIT.error;
  });
}

export async function run(
  cwd: string,
  title: string,
  args: string[],
  { json, wait: waits, prompt, ...flags }: Omit<RunRequest, "title" | "args"> & { json?: boolean; wait?: boolean },
): Promise<number> {
  refuseInsidePortal("start an unattended host");
  const request = {
    ...flags,
    title,
    args,
    prompt: prompt === undefined || prompt === "-" ? await promptOnStdin(prompt === "-") : prompt,
  };
  const {
    taskSession,
    branch,
    path,
    ports,
    warnings = [],
  } = await withPortal(cwd, (portal, signal) =>
    startTaskWithHost(portal, request, (input) => startTask(cwd, input), signal),
  );
  for (const warning of warnings) warn(warning);
  if (json && !waits) printJson({ taskSession, branch, path, ports });
  else if (!json)
    print(
      `${taskSession} on ${oneLineOf(branch)}\ntoolcrib logs ${taskSession} --follow shows what it does.`,
      waits ? process.stderr : process.stdout,
    );
  return waits ? wait(cwd, taskSession, { json }) : EXIT.ok;
}

const LABELS: Record<RunEntry["kind"], string> = {
  prompt: "you",
  said: "agent",
  tool: "tool",
  result: "",
  note: "host",
  end: "end",
};

function describeEntry({ at, kind, text, isError }: RunEntry): string {
  const label = kind === "result" && isError ? "error" : LABELS[kind];
  const start = `${new Date(at).toLocaleTimeString("sv")} ${label.padEnd(5)}  `;
  return start + text.replaceAll("\n", `\n${" ".repeat(start.length)}`);
}

export function logs(cwd: string, name: string, { follow, json }: { follow?: boolean; json?: boolean }): Promise<void> {
  return withRun(cwd, name, async ({ task, taskServices }, signal) => {
    let after = 0;
    function printMore(): void {
      const { entries, end } = readRunLog(taskServices.stateFolder, task.id, after);
      after = end;
      for (const entry of entries)
        print(json ? JSON.stringify({ ...entry, at: new Date(entry.at).toISOString() }) : describeEntry(entry));
    }
    if (follow)
      await endOfRun(taskServices, task.id, signal, printMore).catch(
        (error: unknown) => signal.aborted || Promise.reject(error),
      );
    else printMore();
  });
}

export function stop(cwd: string, name: string): Promise<void> {
  return withRun(cwd, name, async ({ task, taskServices }) =>
    print(
      (await stopRun(taskServices, task.id))
        ? "Stopped. Its files and its session are kept, and toolcrib tell resumes it."
        : "Its run had ended already.",
    ),
  );
}
