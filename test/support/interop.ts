import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

const TOOLS = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "toolcrib-ci");

/** The path of a file that a script in `.ci` installs. If it is missing, prints a notice and returns undefined. */
export function installed(path, neededFor, script = "interop-tools") {
  const file = join(TOOLS, script === "interop-tools" ? "interop" : "", path);
  if (existsSync(file)) return file;
  process.stderr.write(`Skipped: ${neededFor}. Run .ci/${script} to install what it needs.\n`);
  return undefined;
}
