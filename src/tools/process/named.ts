import * as z from "zod";
import { ToolError } from "../../base/errors.js";
import { tail } from "../../base/text.js";
import { readLog } from "../../tasks/processes/log.js";
import { type BackgroundProcess, presentProcess } from "../../tasks/processes/processes.js";

export const nameInput = z
  .string()
  .regex(/^\w[\w.:@-]{0,59}$/)
  .describe('A short name, such as "web".');

export const afterInput = z.int().min(0).optional().describe("The cursor of an earlier reply: only output since then.");

/** Describes a process together with the end of its log, as the `data` of an error. */
export const withLastOutput = (found: BackgroundProcess) => ({
  ...presentProcess(found),
  text: tail(readLog(found.folder).text, 4000),
});

export function endedEarly(found: BackgroundProcess, when: string): ToolError {
  const how = { exited: `exited with ${found.exitCode}`, stopped: "was stopped", lost: "was killed", running: "runs" };
  return new ToolError("COMMAND_FAILED", `${found.name} ${how[found.state]} ${when}.`, {
    next: "Read its output for the cause, then process.start it again.",
    data: withLastOutput(found),
  });
}
