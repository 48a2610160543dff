import type { JsonObject } from "../../base/formats/json.js";
import { DATABASE_URL } from "../../base/process/environment.js";
import { readCards } from "../../tasks/cards/read.js";
import { markLookedAt, markUnread, mayHaveUnread } from "../../tasks/messages/marker.js";
import type { HookEvent } from "./event.js";

/** Claude Code and Codex cut a hook's output at 10,000 characters. */
const MAX_BYTES = 8000;

/** The open tasks that a session is in. */
export function openTasksOf({ session, stateFolder }: HookEvent): string[] {
  const { tasks } = session;
  return tasks.length > 0 ? readCards(stateFolder).flatMap(({ id }) => (tasks.includes(id) ? id : [])) : [];
}

/** The answer that hands the model the unread messages of its session's task. Undefined if there are none, or the host has no way now. */
export async function messagesFor(event: HookEvent): Promise<JsonObject | undefined> {
  const { hooks, moment, raw, stateFolder, host } = event;
  if (!hooks.tell(moment, "", raw)) return undefined;
  const isShared = Boolean(process.env[DATABASE_URL]);
  const isWorthALook = (task: string) =>
    moment === "stop" || (isShared && moment === "prompt") || mayHaveUnread(stateFolder, task, isShared);
  for (const task of openTasksOf(event).filter(isWorthALook)) {
    const [{ inPortal }, { describeMessages, takeMessages }] = await Promise.all([
      import("./approval.js"),
      import("../../tasks/messages/deliver.js"),
    ]);
    markLookedAt(stateFolder, task);
    // If the store fails, the messages wait for a later hook.
    const { messages, left } = await inPortal(event, ({ store }) =>
      takeMessages(store, task, `host:${host.id}`, MAX_BYTES),
    ).catch(() => ({ messages: [], left: 1 }));
    if (left > 0) markUnread(stateFolder, task);
    if (messages.length > 0) return hooks.tell(moment, describeMessages(task, messages), raw);
  }
  return undefined;
}
