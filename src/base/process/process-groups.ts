import type { ChildProcess } from "node:child_process";

import type { Writable } from "node:stream";

/** Loading this module takes 3 ms, and most hooks start no process. */
export const childProcesses = () => process.getBuiltinModule("node:child_process");

/**
 * A shell script that kills leftover process groups when this process ends, however it ends. Each input line lists all
 * live groups. At end of input, the last list gets SIGTERM, so that git can remove its lock files, then SIGKILL.
 */
const REAPER = `while read -r line; do groups=$line; done
  for signal in TERM KILL; do for id in $groups; do kill -s $signal -- "-$id" && sleep=1; done; [ $signal = KILL ] || sleep \${sleep:-0}; done`;

// Child processes belong to the whole process, not to one workspace, so this list is process-wide too.
const live = new Set<number>();
let reaper: Writable | undefined;

function startReaper(): Writable {
  const child = childProcesses().spawn("/bin/sh", ["-c", REAPER], {
    cwd: "/",
    env: { PATH: process.env.PATH },
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  const forget = () => {
    if (reaper === child.stdin) reaper = undefined;
  };
  child.on("error", forget).on("exit", forget).unref();
  child.stdin.on("error", forget);
  return child.stdin;
}

function updateReaper(): void {
  if (process.platform === "win32") return;
  reaper ??= startReaper();
  reaper.write(`${[...live].join(" ")}\n`);
}

/**
 * Makes sure that the process group of `child` is killed when this process ends. Returns a function that undoes this.
 */
export function guardGroup({ pid }: ChildProcess): () => void {
  if (pid === undefined) return () => {};
  live.add(pid);
  updateReaper();
  return () => {
    if (live.delete(pid)) updateReaper();
  };
}

/** Sends `signal` to every process in the process group of `child`. Returns whether the group still existed. */
export function signalGroup({ pid, exitCode }: ChildProcess, signal: NodeJS.Signals | 0): boolean {
  if (pid === undefined) return false;
  if (process.platform === "win32") {
    if (signal === 0 || exitCode !== null) return false;
    childProcesses()
      .spawn("taskkill", ["/pid", String(pid), "/t", "/f"], { stdio: "ignore", windowsHide: true })
      .on("error", () => {});
    return true;
  }
  try {
    return process.kill(-pid, signal);
  } catch {
    return false;
  }
}
