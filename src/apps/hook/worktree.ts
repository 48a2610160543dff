import { ToolError } from "../../base/errors.js";
import { isObject } from "../../base/formats/json.js";
import { inPortal } from "./approval.js";
import type { HookEvent } from "./event.js";

/** Starts a task in place of the worktree that a host is about to make, and returns its folder. */
export async function startTaskForHost(event: HookEvent): Promise<string> {
  const { raw, host, session } = event;
  const input = { title: typeof raw.name === "string" && raw.name.trim() ? raw.name : "Worktree" };
  const envelope = await inPortal(event, (portal) =>
    portal.call({ tool: "task.start", input }, { caller: `host:${host.id}`, uncut: true }),
  );
  const { path, taskSession, reason, next } = isObject(envelope.data) ? envelope.data : {};
  const fault = envelope.status === "error" ? envelope.error : { message: String(reason), next: String(next) };
  if (typeof path !== "string") throw new ToolError("UNAVAILABLE", fault.message, fault);
  // The task stays if only its setup has failed.
  if (envelope.status === "error") console.error(`toolcrib: ${fault.message} Then: toolcrib resume ${taskSession}`);
  // A session that has begun in the main checkout wants this for a subagent, and is itself still free to work there.
  if (!session.lastState || session.tasks.length > 0) session.enter(String(taskSession));
  return path;
}
