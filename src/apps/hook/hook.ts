import { writeSync } from "node:fs";
import { errnoOf } from "../../base/errors.js";
import { hookOutput } from "./start-up.js";

/** Always succeeds, since a failing hook can block a host. It avoids `process.stdout`, which takes milliseconds to set up. */
export async function hook(cwd: string, host = ""): Promise<void> {
  const output = Buffer.from(`${await hookOutput(host, cwd)}\n`);
  let written = 0;
  try {
    while (written < output.length) written += writeSync(1, output, written);
  } catch (error) {
    if (errnoOf(error) === "EAGAIN") process.stdout.on("error", () => {}).write(output.subarray(written));
  }
}
