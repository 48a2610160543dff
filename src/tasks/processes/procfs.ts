import { readFileSync, readlinkSync } from "node:fs";
import { namesIn } from "../../base/files/paths.js";

/**
 * This variable holds a run's random id. All its processes inherit it, so they can be found even if they leave their
 * process group. That needs /proc, so it works only on Linux.
 */
export const RUN_MARK = "TOOLCRIB_PROCESS";

/** The state of a listening socket in /proc/net/tcp. */
const LISTENING = "0A";

/** A read under /proc fails if the process has just exited or belongs to another user. */
function readOrEmpty(read: () => string): string {
  try {
    return read();
  } catch {
    return "";
  }
}

const readProc = (path: string) => readOrEmpty(() => readFileSync(`/proc/${path}`, "latin1"));

/** The ids of the live processes that belong to `run`, except this process. */
export const pidsOf = (run: string): number[] =>
  namesIn("/proc")
    .map(Number)
    .filter(
      (pid) => pid && pid !== process.pid && readProc(`${pid}/environ`).split("\0").includes(`${RUN_MARK}=${run}`),
    );

export function signalRun(run: string, signal: NodeJS.Signals): void {
  for (const pid of pidsOf(run)) {
    try {
      process.kill(pid, signal);
    } catch {
      // The process has just exited.
    }
  }
}

/** The TCP ports that `pids` listen on, in the network namespace of the process `within`. */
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

/** The ports that the run listens on, outside any sandbox. Undefined on systems other than Linux. */
export const listeningPortsOf = (run: string): number[] | undefined =>
  process.platform === "linux" ? listening(pidsOf(run), "self") : undefined;

/** The ports that the run listens on inside a sandbox's own network namespace. */
export function sandboxPortsOf(run: string): number[] {
  const network = (pid: number | "self") => readOrEmpty(() => readlinkSync(`/proc/${pid}/ns/net`));
  const inside = pidsOf(run).filter((pid) => network(pid) && network(pid) !== network("self"));
  return inside[0] ? listening(inside, inside[0]) : [];
}
