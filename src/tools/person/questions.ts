import { newId } from "../../base/hash.js";
import { poll } from "../../base/waiting.js";
import type { Question } from "../../store/conversation.js";
import type { Store } from "../../store/records.js";
import { needOfQuestion } from "../../tasks/status/needs.js";
import { notify } from "../../tasks/status/notify.js";
import type { BuiltinContext } from "../tool-context.js";

/** How long a question outlives a portal that is killed while it waits for the answer. */
const LEASE_MS = 60_000;

/**
 * Stores a question that comes from a call of `tool`, tells the user of it, and returns it. An answer to an agent in a
 * task can come later, as a message. Any other question expires unless `waitForAnswer` keeps renewing it.
 */
export async function addQuestion(
  { store, caller, taskServices }: BuiltinContext,
  tool: string,
  fields: Pick<Question, "task" | "text" | "options" | "form">,
): Promise<Question> {
  const question: Question = {
    ...fields,
    id: newId("ask"),
    caller: caller.name,
    answer: null,
    answeredBy: null,
    createdAt: Date.now(),
    expiresAt: fields.task && !fields.form ? null : Date.now() + LEASE_MS,
  };
  await store.questions.add(question);
  notify(taskServices, { ...needOfQuestion(question), task: question.task, tool });
  return question;
}

/** Waits for a question's answer. Returns null if the question is closed without one. */
export function waitForAnswer(store: Store, question: Question, signal: AbortSignal) {
  const { id } = question;
  let lease = question.expiresAt;
  const look = async () => {
    const { answer, answeredBy, expiresAt = null } = (await store.questions.get(id)) ?? {};
    if (answer) return { answer, answeredBy };
    const hasExpired = expiresAt !== null && expiresAt <= Date.now();

    // If somebody else has set the time, it stands. A lease that has run out while the machine slept is renewed.
    if (lease === null || expiresAt !== lease) return hasExpired ? null : undefined;
    if (lease - Date.now() < LEASE_MS / 2) {
      lease = Date.now() + LEASE_MS;
      await store.questions.renew(id, expiresAt, lease);
    }
    return undefined;
  };
  return poll(look, signal, 250);
}
