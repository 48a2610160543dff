import type { ChildProcess } from "node:child_process";
import { closeSync, existsSync } from "node:fs";
import { Readable, type Writable } from "node:stream";
import { errnoOf, ToolError, unavailable } from "../errors.js";
import { isObject, tryParseJson } from "../formats/json.js";
import { splitMessages } from "../formats/json-lines.js";
import { MIB } from "../text.js";
import { onAbort, poll, within } from "../waiting.js";
import { Capture, type Captured } from "./capture.js";
import { CHILD_MARKER, childEnvironment } from "./environment.js";
import { exitCodeOf } from "./exit-code.js";
import { guardGroup, signalGroup } from "./process-groups.js";
import { loadSpawn } from "./spawn.js";
import { which } from "./which.js";

const MAX_STDOUT_BYTES = 16 * MIB;
const MAX_STDERR_BYTES = 2 * MIB;
const MAX_MESSAGE_BYTES = 64 * MIB;
/** How much of its output the sandbox reads to find out what a process could not reach. */
const MAX_EVIDENCE_BYTES = 200_000;
const TERM_GRACE_MS = 1000;
/** How long a child that outlives the command, such as `> >(tee log)`, may go on writing. */
const DRAIN_TIMEOUT_MS = 100;

/** A command as the sandbox has wrapped it. */
export interface Launched {
  argv: string[];
  env: NodeJS.ProcessEnv;
  /** Set if all that the command has started ends with it, so that there is no process group to wait for. */
  leavesNothing?: boolean;
  /** If present, the process gets an IPC channel, and is passed here once it has been started. */
  attach?(child: ChildProcess): void;
  /** Releases what the sandbox holds, once the process has ended. `output` is the end of what it printed. */
  end(output: string): Promise<void>;
}

/** Wraps a command so that it runs in the sandbox. */
export type Launch = (command: { argv: string[]; cwd: string; env: NodeJS.ProcessEnv }) => Promise<Launched>;

export interface ProcessOptions {
  cwd: string;
  launch?: Launch | undefined;
  /** Set it if the program may run someone's script, which may write to /dev/stderr by name. `launch` implies it. */
  runsScripts?: boolean;
  /** Lets the program finish even if this process dies. Use it for a short step that must not stop halfway. */
  outlive?: boolean;
  /** Variables to add to the inherited environment. */
  env?: NodeJS.ProcessEnv;
  /**
   * The program's input, empty by default. This process's stdin is never inherited, as it may be the protocol stream.
   */
  stdin?: string | ((input: Writable) => void);
  /** If set, the program gets only `env`, and none of this process's environment. */
  inheritsNothing?: boolean;
  /** How long to wait between SIGTERM and SIGKILL when the program is stopped. */
  graceMs?: number;
  /** Aborting kills the process group. The result is still returned, with the output so far. */
  signal?: AbortSignal;
  /** Receives stdout as it arrives. The result's `stdout` is then empty. */
  consume?: (chunk: Buffer) => void;
  /** Receives stderr as it arrives. The result's `stderr` is then empty. */
  consumeErrors?: (chunk: Buffer) => void;
  /** Receives the chunks of both stdout and stderr as they arrive. They are still captured. */
  watch?: (chunk: Buffer) => void;
  /** Gets each line of JSON that the program writes to file descriptor 3. */
  onMessage?: (message: unknown) => void;
}

export interface ProcessResult {
  exitCode: number;
  stdout: Captured;
  stderr: Captured;
}

/** Returns the argv that runs `command` in a shell. It prefers bash, because models write bash. */
export function inShell(command: string, cwd: string): string[] {
  const bash = which("bash", { cwd });
  if (bash) return [bash, "-c", command];
  return process.platform === "win32" ? ["powershell", "-NoProfile", "-Command", command] : ["/bin/sh", "-c", command];
}

/** Whether `inShell` gives a shell with the syntax of sh. */
export const hasPosixShell = (cwd: string): boolean =>
  process.platform !== "win32" || inShell("", cwd)[0] !== "powershell";

/** Formats `argv` as a shell command line, with quotes if needed. */
export function showCommand(argv: string[]): string {
  return argv.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ");
}

function readMessages(channel: Readable, onMessage: (message: unknown) => void): void {
  const receive = (line: string) => {
    const message = tryParseJson(line);
    if (isObject(message)) onMessage(message);
  };
  // A line over the limit is dropped, so the program appears to have sent no answer.
  channel.on("data", splitMessages(MAX_MESSAGE_BYTES, receive));
  channel.on("error", () => {});
}

async function endGroup(child: ChildProcess, graceMs: number): Promise<void> {
  if (!signalGroup(child, "SIGTERM")) return;
  const deadline = Date.now() + graceMs;
  await poll(() => (Date.now() > deadline || !signalGroup(child, 0) ? true : undefined), undefined, 25);
  signalGroup(child, "SIGKILL");
}

function startFailure(error: unknown, program: string, cwd: string): unknown {
  if (errnoOf(error) !== "ENOENT") return error;
  if (!existsSync(cwd)) return new ToolError("NOT_FOUND", `The folder ${cwd} is gone.`, { next: "Tell the user." });
  return unavailable(`${program} was not found.`, `install ${program}`);
}

/**
 * Runs a program to its end, without a terminal, in a new process group. The rest of the group is killed when it exits.
 */
export async function runProcess(argv: string[], options: ProcessOptions): Promise<ProcessResult> {
  const { cwd, launch } = options;
  options.signal?.throwIfAborted();
  if (argv.some((word) => word.includes("\0"))) {
    throw new ToolError("VALIDATION_ERROR", "A command cannot hold a NUL character.", { next: "Take it out." });
  }
  const env = options.inheritsNothing ? { ...options.env, [CHILD_MARKER]: "1" } : childEnvironment(options.env);
  if (!launch) return spawnAndWait({ argv, env }, options);
  const launched = await launch({ argv, cwd, env });
  const output = new Capture(MAX_EVIDENCE_BYTES);
  const watch = (chunk: Buffer) => {
    output.add(chunk);
    options.watch?.(chunk);
  };
  return spawnAndWait(launched, { ...options, watch }).finally(() => launched.end(output.result().text));
}

async function spawnAndWait(
  { argv, env, attach, leavesNothing }: Omit<Launched, "end">,
  options: ProcessOptions,
): Promise<ProcessResult> {
  const { launch, onMessage } = options;
  const [program = "", ...args] = argv;
  const spawn = await loadSpawn();
  const needsPipes = process.platform === "linux" && (options.runsScripts || launch);
  const pipes = needsPipes ? (await import("./pipes.js")).openOutputPipes() : [];
  let child: ChildProcess;
  try {
    child = spawn(program, args, {
      cwd: options.cwd,
      env,
      detached: process.platform !== "win32",
      windowsHide: true,
      stdio: [
        options.stdin === undefined ? "ignore" : "pipe",
        pipes[0]?.writeFd ?? "pipe",
        pipes[1]?.writeFd ?? "pipe",
        // The sandbox's helpers pass this one on to the command, so for them it must always be open.
        onMessage || launch ? "pipe" : "ignore",
        attach ? "ipc" : "ignore",
      ],
    });
  } finally {
    for (const { writeFd } of pipes) closeSync(writeFd);
  }
  const readers = pipes.map(({ reader }) => reader);
  const [output = child.stdout, errors = child.stderr] = readers;
  if (child.pid) attach?.(child);
  const release = options.outlive ? () => {} : guardGroup(child);
  const stdout = new Capture(MAX_STDOUT_BYTES);
  const stderr = new Capture(MAX_STDERR_BYTES);
  output?.on("data", options.consume ?? ((chunk: Buffer) => stdout.add(chunk)));
  errors?.on("data", options.consumeErrors ?? ((chunk: Buffer) => stderr.add(chunk)));
  if (options.watch) for (const stream of [output, errors]) stream?.on("data", options.watch);
  const [, , , channel] = child.stdio;
  if (channel instanceof Readable) readMessages(channel, onMessage ?? (() => {}));
  // Ignore write errors, because a program may exit without reading its input.
  child.stdin?.on("error", () => {});
  if (typeof options.stdin === "string") child.stdin?.end(options.stdin);
  else if (child.stdin) options.stdin?.(child.stdin);

  const drained = Promise.all([child, ...readers].map((each) => new Promise((resolve) => each.once("close", resolve))));
  let ending: Promise<void> | undefined;
  const stopListening = onAbort(options.signal, () => {
    ending = endGroup(child, options.graceMs ?? TERM_GRACE_MS);
  });
  try {
    const exitCode = await new Promise<number>((resolve, reject) => {
      child.once("error", (error) => reject(startFailure(error, program, options.cwd)));
      child.once("exit", (code, signal) => resolve(exitCodeOf(code, signal)));
    });
    await within(drained, DRAIN_TIMEOUT_MS);
    if (!leavesNothing) await (ending ?? endGroup(child, DRAIN_TIMEOUT_MS));
    // Wait only briefly: a process that has left the group may keep the pipes open indefinitely.
    await within(drained, DRAIN_TIMEOUT_MS);
    return { exitCode, stdout: stdout.result(), stderr: stderr.result() };
  } finally {
    stopListening();
    release();
    for (const stream of [...child.stdio, ...readers]) stream?.destroy();
  }
}
