import { readlinkSync } from "node:fs";
import { errnoOf } from "../../base/errors.js";
import { namesIn } from "../../base/files/paths.js";
import { readProc } from "../../base/network/listening.js";

/** A host's process. On Linux, its start time and namespace tell it from another process that has the same id. */
export interface HostProcess {
  pid: number;
  startedAt?: string | undefined;
  namespace?: string | undefined;
}

/** The fields of /proc/PID/stat after the program's name, which may hold spaces. */
const statOf = (pid: number) =>
  readProc(`${pid}/stat`)
    .replace(/^.*\) /s, "")
    .split(" ");

function namespaceOf(pid: number | "self"): string | undefined {
  try {
    return readlinkSync(`/proc/${pid}/ns/pid`);
  } catch {
    return undefined;
  }
}

/** The host that runs this hook: the parent process, or its parent if that is a shell which runs only the hook. */
export function hostOfThisHook(): HostProcess {
  const isHooksShell = /\0-\w*c\0.*toolcrib\S* hook \w+ [\w.]+\0$/s.test(readProc(`${process.ppid}/cmdline`));
  const pid = isHooksShell ? Number(statOf(process.ppid)[1]) : process.ppid;
  return { pid, startedAt: statOf(pid)[19], namespace: namespaceOf("self") };
}

export function isAlive({ pid, startedAt, namespace }: HostProcess): boolean {
  const isSame = (candidate: number) => {
    const stat = statOf(candidate);
    return stat[19] === startedAt && stat[0] !== "Z";
  };
  // A host in a container has another id out here.
  if (startedAt && namespace !== namespaceOf("self"))
    return namesIn("/proc")
      .map(Number)
      .some((other) => other && isSame(other) && namespaceOf(other) === namespace);
  if (startedAt) return isSame(pid);
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errnoOf(error) === "EPERM";
  }
}
