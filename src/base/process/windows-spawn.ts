import crossSpawn from "cross-spawn";
import { ToolError } from "../errors.js";

/** Node refuses to start a batch file such as `npx.cmd`, so cross-spawn runs it through cmd.exe with its arguments escaped. */
export function spawnOnWindows(...given: Parameters<typeof crossSpawn>) {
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
}
