import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

const TOOLS = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "toolcrib-ci/interop");

/** The path of a file that `.ci/interop-tools` installs. If it is missing, prints a notice and returns undefined. */
export function installed(path, neededFor) {
  if (existsSync(join(TOOLS, path))) return join(TOOLS, path);
  process.stderr.write(`Skipped: ${neededFor}. Run .ci/interop-tools to install what it needs.\n`);
  return undefined;
}
