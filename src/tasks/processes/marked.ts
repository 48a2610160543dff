import { readFileSync, readlinkSync } from "node:fs";
import { namesIn } from "../../base/files/paths.js";

/** Holds a run's random id in all of its processes, also in those that leave their group. Only Linux shows it. */
export const RUN_MARK = "TOOLCRIB_PROCESS";

const LISTENING = "0A";

/** What is under /proc goes with its process, and may be another user's. */
function readOrEmpty(read: () => string): string {
  try {
    return read();
  } catch {
    return "";
  }
}

const readProc = (path: string) => readOrEmpty(() => readFileSync(`/proc/${path}`, "latin1"));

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

/** The TCP ports on which `pids` listen in the network of the process `within`. */
function listening(pids: number[], within: number | "self"): number[] {
  const files = new Set(
    pids.flatMap((pid) =>
      namesIn(`/proc/${pid}/fd`).map((fd) => readOrEmpty(() => readlinkSync(`/proc/${pid}/fd/${fd}`))),
    ),
  );
  const ports = `${readProc(`${within}/net/tcp`)}\n${readProc(`${within}/net/tcp6`)}`.split("\n").flatMap((line) => {
    const [, local = "", , state, , , , , , inode] = line.trim().split(/\s+/);
    return state === LISTENING && files.has(`socket:[${inode}]`) ? Number.parseInt(local.slice(-4), 16) : [];
  });
  return [...new Set(ports)].sort((a, b) => a - b);
}

/** The ports of this machine on which the run listens. Undefined where the system does not tell. */
export const portsOf = (run: string): number[] | undefined =>
  process.platform === "linux" ? listening(processesOf(run), "self") : undefined;

/** Those on which it listens in a sandbox's own network. */
export function walledPortsOf(run: string): number[] {
  const network = (pid: number | "self") => readOrEmpty(() => readlinkSync(`/proc/${pid}/ns/net`));
  const inside = processesOf(run).filter((pid) => network(pid) && network(pid) !== network("self"));
  return inside[0] ? listening(inside, inside[0]) : [];
}
