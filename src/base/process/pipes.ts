// Node gives a child sockets for its output, and Linux cannot open a socket by name, so `echo a > /dev/stderr` would fail.
// A command that may run someone's script therefore gets real pipes.

import { execFileSync } from "node:child_process";
import { constants, openSync, rmSync } from "node:fs";
import { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { newId } from "../hash.js";

export interface Pipe {
  /** The end for the command to write to. Close it once the command has been started. */
  writeFd: number;
  reader: Socket;
}

function openPipe(path: string): Pipe {
  const readFd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  return { writeFd: openSync(path, constants.O_WRONLY), reader: new Socket({ fd: readFd, writable: false }) };
}

/** Opens a pipe for stdout and one for stderr. Returns none if it cannot, since nearly every command works without them. */
export function openOutputPipes(): Pipe[] {
  const paths = ["stdout", "stderr"].map((name) => join(tmpdir(), newId(`toolcrib-${name}`)));
  try {
    // `command -p` finds the program whatever PATH is.
    execFileSync("/bin/sh", ["-c", 'command -p mkfifo -m 600 "$@"', "sh", ...paths], { stdio: "ignore", env: {} });
    return paths.map(openPipe);
  } catch {
    return [];
  } finally {
    for (const path of paths) rmSync(path, { force: true });
  }
}
