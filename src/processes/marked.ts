import { readFileSync, readlinkSync } from "node:fs";
import { namesIn } from "../files/paths.js";

/** Holds a run's random id in all of its processes, also in those that leave their group. Only Linux shows it. */
export const RUN_MARK = "TOOLCRIB_PROCESS";

const LISTENING = "0A";

/** What is under /proc goes with its process, and may be another user's. */
function unlessGone(read: () => string): string {
  try {
    return read();
  } catch {
    return "";
  }
}

const readProc = (path: string) => unlessGone(() => readFileSync(`/proc/${path}`, "latin1"));

/** The other processes of that run, as they are at this moment. */
export const processesOf = (run: string): number[] =>
  namesIn("/proc")
    .map(Number)
    .filter(
      (pid) => pid && pid !== process.pid && readProc(`${pid}/environ`).split("\0").includes(`${RUN_MARK}=${run}`),
    );

export function signalRun(run: string, signal: NodeJS.Signals): void {
  for (const pid of processesOf(run)) {
    try {
      process.kill(pid, signal);
    } catch {
      // It has just ended.
    }
  }
}

/** The TCP ports on which the run listens. Undefined where the system does not tell. */
export function portsOf(run: string): number[] | undefined {
  if (process.platform !== "linux") return undefined;
  const files = new Set(
    processesOf(run).flatMap((pid) =>
      namesIn(`/proc/${pid}/fd`).map((fd) => unlessGone(() => readlinkSync(`/proc/${pid}/fd/${fd}`))),
    ),
  );
  const ports = `${readProc("net/tcp")}\n${readProc("net/tcp6")}`.split("\n").flatMap((line) => {
    const [, local = "", , state, , , , , , inode] = line.trim().split(/\s+/);
    return state === LISTENING && files.has(`socket:[${inode}]`) ? Number.parseInt(local.slice(-4), 16) : [];
  });
  return [...new Set(ports)].sort((a, b) => a - b);
}
