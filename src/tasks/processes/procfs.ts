import { readlinkSync } from "node:fs";
import { namesIn } from "../../base/files/paths.js";
import { listeningSockets, readProc } from "../../base/network/listening.js";

/**
 * This variable holds a run's random id. All its processes inherit it, so they can be found even if they leave their
 * process group. That needs /proc, so it works only on Linux.
 */
export const RUN_MARK = "TOOLCRIB_PROCESS";

/** Reading a link under /proc fails if the process has just exited or belongs to another user. */
function targetOf(link: string): string {
  try {
    return readlinkSync(link);
  } catch {
    return "";
  }
}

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

/** The ports that the run listens on, outside any sandbox. Undefined on systems other than Linux. */
export function listeningPortsOf(run: string): number[] | undefined {
  if (process.platform !== "linux") return undefined;
  const links = pidsOf(run).flatMap((pid) => namesIn(`/proc/${pid}/fd`).map((fd) => `/proc/${pid}/fd/${fd}`));
  const files = new Set(links.map(targetOf));
  const ports = listeningSockets().flatMap(({ port, inode }) => (files.has(`socket:[${inode}]`) ? port : []));
  return [...new Set(ports)].sort((a, b) => a - b);
}
