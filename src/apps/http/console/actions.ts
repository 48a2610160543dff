// What a person does to a task from its page. Each is an ordinary call, so policy decides it and it is traced.

import * as z from "zod";
import { ToolError } from "../../../base/errors.js";
import type { JsonObject } from "../../../base/formats/json.js";
import { resolveCommit } from "../../../base/git/git.js";
import type { Portal } from "../../../portal/portal.js";
import { findOpenTask } from "../../../tasks/lookup.js";
import { parseInput } from "./reply.js";
import type { Acted } from "./wire.js";

const ACTION = z.discriminatedUnion("tool", [
  z.strictObject({ tool: z.literal("task.merge"), seen: z.string().optional() }),
  z.strictObject({ tool: z.literal("verify") }),
  z.strictObject({ tool: z.literal("task.finish"), force: z.boolean() }),
  z.strictObject({ tool: z.literal("process.stop"), name: z.string() }),
]);

/** Makes a person's call. If it needs approval, the yes carries it out. */
export async function callAsPerson(
  portal: Portal,
  taskSession: string,
  tool: string,
  input: JsonObject,
  caller: string,
  { runsOnApproval = true } = {},
): Promise<Acted<unknown>> {
  const envelope = await portal.call(
    { tool, input, taskSession },
    { caller, uncut: true, isPerson: true, runsOnApproval },
  );
  if (envelope.status === "error")
    throw new ToolError(envelope.error.code, envelope.error.message, { ...envelope.error, data: envelope.data });
  return envelope.status === "approval_required" ? { approvalId: envelope.data.approvalId } : { data: envelope.data };
}

/** Policy may ask nobody, so a merge from a page is only for the commit that the page shows. */
async function refuseUnseen(portal: Portal, id: string, seen: string | undefined): Promise<void> {
  const { branch } = await findOpenTask(portal.store, id);
  if (seen === (await resolveCommit((await portal.context()).git, `refs/heads/${branch}`))) return;
  throw new ToolError("CONFLICT", "The task has a newer commit than the page showed.", {
    next: "Look at it, and merge again.",
  });
}

export async function act(portal: Portal, task: string, body: unknown, caller: string): Promise<Acted<unknown>> {
  const action = parseInput(ACTION, body);
  if (action.tool === "task.merge") await refuseUnseen(portal, task, action.seen);
  const { tool, seen: _seen, ...input } = { seen: undefined, ...action };
  return callAsPerson(portal, task, tool, input, caller);
}
