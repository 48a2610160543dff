import { accessSync, constants, existsSync, statSync } from "node:fs";
import { resolve, sep } from "node:path";
import { inheritedEnvironment } from "./environment.js";

export interface WhichOptions {
  /** The folder against which a relative command path, or a relative folder on PATH, is resolved. */
  cwd: string;
  env?: NodeJS.ProcessEnv;
  platform?: NodeJS.Platform;
}

function isProgram(path: string, windows: boolean): boolean {
  try {
    if (!existsSync(path) || !statSync(path).isFile()) return false;
    if (!windows) accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** Replaces a leading `~` with the home folder, as a shell does. */
export const expandHome = (path: string, env = process.env): string =>
  path.replace(/^~(?=\/|$)/, () => env.HOME ?? env.USERPROFILE ?? process.getBuiltinModule("node:os").homedir());

function windowsNames(command: string, pathExt = ".COM;.EXE;.BAT;.CMD"): string[] {
  const extensions = pathExt.toLowerCase().split(";").filter(Boolean);
  const complete = extensions.some((extension) => command.toLowerCase().endsWith(extension));
  return complete ? [command] : extensions.map((extension) => command + extension);
}

/** Finds the executable file for `command`, without running anything. */
export function which(
  command: string,
  { cwd, env = inheritedEnvironment(), platform = process.platform }: WhichOptions,
): string | undefined {
  const windows = platform === "win32";
  const names = windows ? windowsNames(command, env.PATHEXT) : [command];
  if (command.includes("/") || (windows && command.includes("\\"))) {
    return names.map((name) => resolve(cwd, expandHome(name, env))).find((path) => isProgram(path, windows));
  }
  const folders = (env.PATH ?? env.Path ?? (windows ? "" : "/usr/local/bin:/usr/bin:/bin")).split(windows ? ";" : ":");
  for (const folder of folders.filter(Boolean)) {
    // Join the path by hand. The start-up hook does this for every CLI in every folder, and `path.join` is too slow.
    const base = folder.startsWith("/") ? folder : resolve(cwd, windows ? folder.replaceAll('"', "") : folder);
    const found = names.map((name) => base + sep + name).find((path) => isProgram(path, windows));
    if (found) return found;
  }
  return undefined;
}
