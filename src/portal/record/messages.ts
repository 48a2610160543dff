import type { Envelope } from "../../base/envelope.js";
import { toToolError } from "../../base/errors.js";
import type { JsonObject } from "../../base/formats/json.js";
import type { Message } from "../../store/conversation.js";
import { takeMessages } from "../../tasks/messages/deliver.js";
import { type InFlight, spillOf } from "../in-flight.js";
import { bound } from "../results/bound.js";

/** The task whose messages are for this call's caller, if any. */
function taskOfAgent({ call, trace }: InFlight): string | null {
  return call.origin.isPerson || call.origin.leavesMessages || trace.parent ? null : trace.facts.task;
}

/** The task of the request or the call that a wait is for. A wait needs no `taskSession`, so agents often send none. */
export async function awaitedTask(
  { services: { store } }: InFlight,
  { id, traceId }: JsonObject,
): Promise<string | null> {
  if (typeof id === "string") return (await store.approvals.get(id))?.task ?? null;
  return typeof traceId === "string" ? ((await store.traces.get(traceId))?.task ?? null) : null;
}

export async function hasMessages(flight: InFlight): Promise<boolean> {
  const task = taskOfAgent(flight);
  // An answer to a question is no news while the call that waits for it is about to return it.
  const isNews = ({ question, createdAt }: Message) => !question || Date.now() - createdAt > 2000;
  return task !== null && (await flight.services.store.messages.unread(task)).some(isNews);
}

/**
 * Adds the unread messages of the call's task to an envelope that is about to be sent. They are in no stored envelope, so each is
 * sent once. If the store fails, they wait for the next call.
 */
export async function withMessages(flight: InFlight, envelope: Envelope): Promise<Envelope> {
  const { services, call, maxBytes } = flight;
  const task = taskOfAgent(flight);
  // A caller that has cancelled may never read the reply, even if the tool went on to succeed.
  if (!task || (call.signal.aborted && toToolError(call.signal.reason).code === "CANCELLED")) return envelope;
  const answered = (question: string) =>
    envelope.status === "ok" && JSON.stringify(envelope.data).includes(`"questionId":"${question}"`);
  const { messages = [], left = 0 } = await takeMessages(
    services.store,
    task,
    call.origin.caller,
    maxBytes / 2,
    answered,
  ).catch(() => ({ messages: [], left: 0 }));
  if (messages.length === 0) return envelope;
  const more = left > 0 ? { warning: `${envelope.warning ?? ""} More messages come with your next call.`.trim() } : {};
  const fitted = await bound({ ...envelope, messages, ...more }, maxBytes, spillOf(flight));
  // The first cut has saved the whole output.
  return envelope.truncated ? { ...fitted, truncated: envelope.truncated } : fitted;
}
