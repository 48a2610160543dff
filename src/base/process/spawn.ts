import type { spawn } from "node:child_process";
import { ToolError } from "../errors.js";
import { childProcesses } from "./process-groups.js";

/**
 * Returns the function that starts any program that a user can name. On Windows, Node refuses to start a batch file such
 * as `npx.cmd`, so cross-spawn runs it through cmd.exe with its arguments escaped. Other systems never load that library.
 */
export async function loadSpawn(): Promise<typeof spawn> {
  if (process.platform !== "win32") return childProcesses().spawn;
  const { default: crossSpawn } = await import("cross-spawn");
  const start = (...given: Parameters<typeof crossSpawn>) => {
    try {
      return crossSpawn(...given);
    } catch (error) {
      if (!(error instanceof TypeError && error.message.includes("line breaks"))) throw error;
      throw new ToolError(
        "VALIDATION_ERROR",
        `${given[0]} runs through cmd.exe, where no argument can hold a line break.`,
        {
          next: "Pass that text in a file.",
        },
      );
    }
  };
  // cross-spawn takes the same arguments as Node's function, but its types lack Node's overloads.
  return start as typeof spawn;
}
