import { type ChildProcess, spawn } from "node:child_process";
import type { Writable } from "node:stream";

/**
 * Each line that it reads is the whole list of live groups. Its input ends when this process does, however
 * that happens, and it then ends the groups of the last list: gently at first, so that git takes its lock files away.
 */
const REAPER = `while read -r line; do groups=$line; done
  for signal in TERM KILL; do for id in $groups; do kill -s $signal -- "-$id" && sleep=1; done; [ $signal = KILL ] || sleep \${sleep:-0}; done`;

// Children belong to the operating system's process, not to one workspace, so this list is per process too.
const live = new Set<number>();
let reaper: Writable | undefined;

function startReaper(): Writable {
  const child = spawn("/bin/sh", ["-c", REAPER], {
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

/** Makes sure that the group which `child` leads ends with this process. Returns the function that lets it go. */
export function guardGroup({ pid }: ChildProcess): () => void {
  if (pid === undefined) return () => {};
  live.add(pid);
  updateReaper();
  return () => {
    if (live.delete(pid)) updateReaper();
  };
}

/** Signals every process in the group that `child` leads. Returns whether any was left. */
export function signalGroup({ pid, exitCode }: ChildProcess, signal: NodeJS.Signals | 0): boolean {
  if (pid === undefined) return false;
  if (process.platform === "win32") {
    if (signal === 0 || exitCode !== null) return false;
    spawn("taskkill", ["/pid", String(pid), "/t", "/f"], { stdio: "ignore", windowsHide: true }).on("error", () => {});
    return true;
  }
  try {
    return process.kill(-pid, signal);
  } catch {
    return false;
  }
}
