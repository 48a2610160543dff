// Node gives a child sockets for its output, and Linux cannot open a socket by name, so `echo a > /dev/stderr` would fail.
// The relay therefore gives its command real pipes, and copies from them.

import { execFileSync } from "node:child_process";
import { constants, openSync, readSync, rmSync } from "node:fs";
import { Socket } from "node:net";
import type { Writable } from "node:stream";

/** The most that an unprivileged program can make a pipe hold on Linux, by default. */
const PIPE_BYTES = 1024 * 1024;

export interface OutputPipe {
  /** The end for the command to write to. */
  fd: number;
  /** Copies what is still in the pipe. It does not wait for the pipe to close, since a command may leave a child behind. */
  drain(): Promise<unknown>;
}

function readRest(source: number): Buffer {
  const rest = Buffer.allocUnsafe(PIPE_BYTES);
  try {
    return rest.subarray(0, readSync(source, rest));
  } catch {
    // The pipe is empty.
    return Buffer.alloc(0);
  }
}

function copyFrom(path: string, target: Writable): OutputPipe {
  const source = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  // This end stays open here, so the pipe never ends, and `source` is never closed.
  const fd = openSync(path, constants.O_WRONLY);
  rmSync(path);
  const reader = new Socket({ fd: source, writable: false });
  reader.pipe(target, { end: false });
  return {
    fd,
    drain() {
      reader.unpipe(target);
      const rest = Buffer.concat([reader.read() ?? Buffer.alloc(0), readRest(source)]);
      return new Promise((resolve) => target.write(rest, resolve));
    },
  };
}

/** Opens pipes that lead to this process's stdout and stderr. It must be called in the sandbox, whose /dev is its own. */
export function openOutputPipes(): OutputPipe[] {
  const paths = ["/dev/pipe1", "/dev/pipe2"];
  // `command -p` finds the program whatever PATH the command is given.
  execFileSync("/bin/sh", ["-c", 'command -p mkfifo "$@"', "sh", ...paths], { stdio: "ignore" });
  return paths.map((path, index) => copyFrom(path, index === 0 ? process.stdout : process.stderr));
}
