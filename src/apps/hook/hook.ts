import { writeSync } from "node:fs";
import { errnoOf, messageOf } from "../../base/errors.js";

/** Writes directly to file descriptor 1, because setting up `process.stdout` takes milliseconds. */
async function print(text: string): Promise<void> {
  const output = Buffer.from(`${text}\n`);
  let written = 0;
  try {
    while (written < output.length) written += writeSync(1, output, written);
  } catch (error) {
    // EAGAIN means that stdout is a non-blocking pipe and is full. Let the stream write the rest.
    if (errnoOf(error) === "EAGAIN")
      await new Promise((done) => process.stdout.on("error", done).write(output.subarray(written), done));
  }
}

/** Runs a host's hook. Without `event`, that is the start-up hook. It never fails, because a failing hook can block the host. */
export async function hook(cwd: string, host = "", event?: string): Promise<void> {
  if (event === undefined) return print(await (await import("./start-up.js")).hookOutput(host, cwd));
  try {
    process.chdir(cwd);
    const output = await (await import("./tool-hook.js")).toolHookOutput(host, event);
    if (output) await print(output);
  } catch (error) {
    console.error(`toolcrib: ${messageOf(error)}`);
  }
  // Work that has run past its deadline must not keep the host waiting.
  process.exit(0);
}
