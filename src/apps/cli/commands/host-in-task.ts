import { once } from "node:events";
import { join, resolve } from "node:path";
import { ToolError } from "../../../base/errors.js";
import { entryAt, isWithin, realLocation, relativePath } from "../../../base/files/paths.js";
import { locateRepository } from "../../../base/git/repository.js";
import { exitCodeOf } from "../../../base/process/exit-code.js";
import { loadSpawn } from "../../../base/process/spawn.js";
import { withTaskVariables } from "../../../base/process/task-variables.js";
import { which } from "../../../base/process/which.js";
import { oneLineOf } from "../../../base/terminal-text.js";
import { hostOfProgram } from "../../../hosts/hosts.js";
import type { Portal } from "../../../portal/portal.js";
import { runOf, stopRun, wakeRun } from "../../../tasks/runs/runs.js";
import type { DataOf, InputOf } from "../../../tools/types.js";
import { wireRun } from "../../setup/host-run.js";
import { EXIT, print, printJson, warn } from "../output.js";
import { callTool, withPortal } from "../session.js";

export type StartFlags = Pick<InputOf<"task.start">, "stream" | "base" | "branch"> & { json?: boolean };

type EnteredTask = DataOf<"task.start" | "task.resume">;

/**
 * Throws if the program is not on PATH, so that no task is created for a command that cannot run. A name with a slash
 * is not checked, because it may be a file in the task's worktree.
 */
function checkProgram([program]: string[], cwd: string): void {
  if (program === undefined || program.includes("/") || which(program, { cwd })) return;
  throw new ToolError("UNAVAILABLE", `${program} is not on PATH.`, {
    next: "Name a program after --, and put a title of several words in quotes.",
  });
}

/** If `program` is a host, stops the task's run, so that two never work at once. Its own host goes on with its session. */
async function takingOver(portal: Portal, task: string, program: string, args: string[]): Promise<string[]> {
  const { taskServices } = await portal.context();
  const host = hostOfProgram(program);
  if (host && (await stopRun(taskServices, task))) warn("Its run was stopped, and you take over.");
  const run = runOf(taskServices, task);
  const namesSession = args.some((word) => /^(resume|-r|--(resume|continue|session(-id)?)(=.*)?)$/.test(word));
  const headless = run?.session && host?.id === run.host && !namesSession ? await host.headless?.() : undefined;
  return headless && run?.session ? headless.takeOver(run.session, args) : args;
}

/** The worktree's counterpart of the folder that the person is in. It is the root if `program` cannot start there. */
function startFolder(program: string, cwd: string, worktree: string): string {
  const { root } = locateRepository(cwd);
  const here = realLocation(resolve(cwd));
  if (here === root || !isWithin(root, here)) return worktree;
  const subfolder = relativePath(root, here);
  const host = hostOfProgram(program);
  if (!entryAt(join(worktree, subfolder))?.isDirectory())
    warn(`The task has no folder ${oneLineOf(subfolder)}, so ${program} starts at its root.`);
  else if (host && !host.worksInSubfolder)
    warn(`${host.title} starts at the task's root, because in a subfolder it may not load toolcrib's hooks.`);
  else return join(worktree, subfolder);
  return worktree;
}

/** A message resumes no run while a person's command runs in the task, so do that once the command has ended. */
async function handingBack(portal: Portal, task: string): Promise<void> {
  const { taskServices } = await portal.context();
  if (runOf(taskServices, task)?.state !== "ended" || (await portal.store.messages.unread(task)).length === 0) return;
  if (await wakeRun(taskServices, task)) warn("Its run goes on, with the messages that have come meanwhile.");
}

/**
 * Runs a command in the task's worktree, attached to this terminal, and returns its exit code. A person started the
 * command, so it does not get the environment variable that marks a portal's child processes.
 */
async function runInTask(
  portal: Portal,
  cwd: string,
  { taskSession, path }: EnteredTask,
  [program = "", ...args]: string[],
): Promise<number> {
  const { env, folder } = await portal.markInUse(taskSession);
  const own = await takingOver(portal, taskSession, program, args);
  const wiring = await wireRun(program, path, folder);
  warn(wiring.warning ?? "");
  const start = startFolder(program, cwd, path);
  const inWorktree = [start, path].map((base) => which(program, { cwd: base, env: process.env })).find(Boolean);
  const file = inWorktree ?? which(program, { cwd }) ?? program;
  const spawn = await loadSpawn();
  const child = spawn(file, [...(wiring.args ?? []), ...own], {
    cwd: start,
    env: { ...wiring.env, ...withTaskVariables(process.env, env), PWD: start },
    stdio: "inherit",
  });
  // Ignore Ctrl-C and Ctrl-\ here. The terminal also sends them to the host, which handles them in its own way.
  for (const signal of ["SIGINT", "SIGQUIT"]) process.on(signal, () => {});
  for (const signal of ["SIGTERM", "SIGHUP"] as const) process.on(signal, () => child.kill(signal));
  const [code, signal] = await once(child, "exit").catch(() => {
    throw new ToolError("UNAVAILABLE", `${program} could not be run.`, {
      next: `Check its path, then: toolcrib resume ${taskSession} -- COMMAND`,
    });
  });
  await portal.leave(taskSession);
  await handingBack(portal, taskSession);
  return exitCodeOf(code, signal);
}

/** Prints the task's summary, then runs `command` in the task if one was given. Returns the exit code. */
async function enter(cwd: string, task: EnteredTask, command: string[], json: boolean | undefined): Promise<number> {
  const { taskSession, branch, path, ports, warnings = [] } = task;
  const summary = `${taskSession} on ${oneLineOf(branch)}${ports.length > 0 ? `, with port ${ports.join(" and ")}` : ""}\n${path}`;
  for (const warning of warnings) warn(warning);
  if (json) printJson({ taskSession, branch, path, ports });
  else print(summary, command.length > 0 ? process.stderr : process.stdout);
  return command.length > 0 ? withPortal(cwd, (portal) => runInTask(portal, cwd, task, command)) : EXIT.ok;
}

export function startTask(cwd: string, input: InputOf<"task.start">): Promise<DataOf<"task.start">> {
  return callTool(cwd, "task.start", input).catch((error: unknown) => {
    if (!(error instanceof ToolError) || !error.data || !("taskSession" in error.data)) throw error;
    if ("text" in error.data) warn(String(error.data.text));
    const next = `The task is there. Mend the cause, then: toolcrib resume ${error.data.taskSession}, which runs setup again.`;
    throw new ToolError(error.code, error.message, { next, data: error.data });
  });
}

export async function start(
  cwd: string,
  title: string,
  command: string[],
  { json, ...origin }: StartFlags,
): Promise<number> {
  checkProgram(command, cwd);
  return enter(cwd, await startTask(cwd, { title, ...origin }), command, json);
}

export async function resume(
  cwd: string,
  id: string,
  command: string[],
  { json }: { json?: boolean },
): Promise<number> {
  checkProgram(command, cwd);
  return enter(cwd, await callTool(cwd, "task.resume", { id }), command, json);
}
