import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

const TOOLS = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "toolcrib-ci/interop");

/** The path of something that `.ci/interop-tools` installs. Where it is absent, this says what is skipped. */
export function installed(path, neededFor) {
  if (existsSync(join(TOOLS, path))) return join(TOOLS, path);
  process.stderr.write(`Skipped: ${neededFor}. Run .ci/interop-tools to install what it needs.\n`);
  return undefined;
}
