import * as z from "zod";
import type { Opened } from "../../tasks/life-cycle/start.js";
import { refInput } from "../git/arguments.js";
import type { BuiltinContext } from "../tool-context.js";

export const titleInput = z.string().regex(/\S/).max(500).describe("The goal, in a line.");

export const originInput = {
  stream: z.string().optional().describe("The stream to build on and merge into; by default, the default branch."),
  base: refInput.describe("A task or a commit to start from, or a branch to start from and merge into."),
};

/**
 * Records that the caller works in a new task, even if its setup failed. Then throws that failure or returns the task.
 */
export function enterOpened({ task, ports, warnings, failure }: Opened, { enter }: BuiltinContext) {
  enter(task.id);
  if (failure) throw failure;
  const { id, branch, path, target } = task;
  return { taskSession: id, branch, path, target, ports, ...(warnings.length > 0 && { warnings }) };
}
