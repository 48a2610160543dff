import type { spawn } from "node:child_process";
import { childProcesses } from "./process-groups.js";

/** Returns the function that starts any program that a user can name. Only Windows loads a library for that. */
export async function loadSpawn(): Promise<typeof spawn> {
  if (process.platform !== "win32") return childProcesses().spawn;
  // cross-spawn takes the same arguments as Node's function, but its types lack Node's overloads.
  return (await import("./windows-spawn.js")).spawnOnWindows as typeof spawn;
}
