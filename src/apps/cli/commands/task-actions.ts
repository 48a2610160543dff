// What a person does to a task. Each is an ordinary call, so policy decides it and it is traced.

import { ToolError, toToolError } from "../../../base/errors.js";
import { isObject } from "../../../base/formats/json.js";
import { plural } from "../../../base/text.js";
import type { BuiltinName, InputOf } from "../../../tools/types.js";
import { EXIT, print, warn } from "../output.js";
import { folderOfTask } from "../repositories.js";
import { callTool } from "../session.js";
import { requirePersonAtTerminal } from "./approvals.js";

/** Calls a tool in a task. If a program of its fails, its output is printed before the error. */
async function callIn<Name extends BuiltinName>(cwd: string, task: string, tool: Name, input: InputOf<Name>) {
  return callTool(await folderOfTask(cwd, task), tool, input, task).catch((error: unknown) => {
    const { code, message, data } = toToolError(error);
    if (isObject(data) && typeof data.text === "string") warn(data.text);
    if (code !== "CONFLICT" || !isObject(data) || !data.files) throw error;
    // The usual next step is written for an agent.
    throw new ToolError(code, message, {
      next: `Have its agent resolve that: toolcrib tell ${task} "Run task.sync, and resolve the conflicts."`,
    });
  });
}

export async function merge(cwd: string, task: string, input: InputOf<"task.merge">): Promise<void> {
  requirePersonAtTerminal("merge", "merge a task in this way");
  const { target, commit, alreadyMerged, warnings = [] } = await callIn(cwd, task, "task.merge", input);
  for (const warning of warnings) warn(warning);
  print(
    `${alreadyMerged ? `${target} has all of it already` : `Merged into ${target}`}, at ${commit.slice(0, 12)}. toolcrib tasks --prune removes merged tasks.`,
  );
}

export async function verify(cwd: string, task: string): Promise<number> {
  const verification = await callIn(cwd, task, "verify", {});
  print(
    "message" in verification ? String(verification.message) : `${plural(verification.checks.length, "check")} passed.`,
  );
  return verification.passed ? EXIT.ok : EXIT.error;
}

export async function discard(cwd: string, task: string): Promise<void> {
  requirePersonAtTerminal("discard", "discard a task in this way");
  const { recoveryRef, warnings = [] } = await callIn(cwd, task, "task.finish", { force: true });
  for (const warning of warnings) warn(warning);
  print(
    recoveryRef
      ? `Discarded. To get its work back: git branch NAME ${recoveryRef}`
      : "Closed. It had nothing that was not merged.",
  );
}

export async function stop(cwd: string, task: string, flags: { process: string }): Promise<void> {
  const { name, state } = await callIn(cwd, task, "process.stop", { name: flags.process });
  print(state === "stopped" ? `${name} has stopped.` : `${name} had ended already.`);
}
