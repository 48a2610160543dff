import { writeSync } from "node:fs";
import { errnoOf } from "../../base/errors.js";
import { hookOutput } from "./start-up.js";

/**
 * Prints the text for a host's start-up hook. Never fails, because a failing hook can block the host. Writes directly
 * to file descriptor 1, because setting up `process.stdout` takes milliseconds.
 */
export async function hook(cwd: string, host = ""): Promise<void> {
  const output = Buffer.from(`${await hookOutput(host, cwd)}\n`);
  let written = 0;
  try {
    while (written < output.length) written += writeSync(1, output, written);
  } catch (error) {
    // EAGAIN means that stdout is a non-blocking pipe and is full. Let the stream write the rest.
    if (errnoOf(error) === "EAGAIN") process.stdout.on("error", () => {}).write(output.subarray(written));
  }
}
