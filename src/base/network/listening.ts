import { readFileSync } from "node:fs";

/** The state of a listening socket in /proc/net/tcp. */
const LISTENING = "0A";

/** Reads a file under /proc. That fails on other systems, and if its process has just exited or is another user's. */
export function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, "latin1");
  } catch {
    return "";
  }
}

/** The listening TCP sockets in this process's network. The list is empty on systems other than Linux. */
export const listeningSockets = (): { port: number; inode: string }[] =>
  `${readProc("net/tcp")}\n${readProc("net/tcp6")}`.split("\n").flatMap((line) => {
    const [, local = "", , state, , , , , , inode = ""] = line.trim().split(/\s+/);
    return state === LISTENING ? { port: Number.parseInt(local.slice(-4), 16), inode } : [];
  });

/** How many TCP connections have been refused in this process's network. */
export function countRefusedConnections(): number {
  const [names = [], values = []] = (readProc("net/snmp").match(/^Tcp:.*/gm) ?? []).map((line) => line.split(" "));
  return Number(values[names.indexOf("AttemptFails")] ?? 0);
}
