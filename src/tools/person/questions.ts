import { newId } from "../../base/hash.js";
import { poll } from "../../base/waiting.js";
import type { Question } from "../../store/conversation.js";
import type { Store } from "../../store/records.js";
import { needOfQuestion } from "../../tasks/status/needs.js";
import { notify } from "../../tasks/status/notify.js";
import type { BuiltinContext } from "../tool-context.js";

/** Stores a question that comes from a call of `tool`, tells the user of it, and returns its id. */
export async function addQuestion(
  { store, caller, taskServices }: BuiltinContext,
  tool: string,
  fields: Pick<Question, "task" | "text" | "options" | "form" | "expiresAt">,
): Promise<string> {
  const question: Question = {
    ...fields,
    id: newId("ask"),
    caller: caller.name,
    answer: null,
    answeredBy: null,
    createdAt: Date.now(),
  };
  await store.questions.add(question);
  notify(taskServices, { ...needOfQuestion(question), task: question.task, tool });
  return question.id;
}

/** Waits for a question's answer. Returns null if the question is closed without one. */
export function waitForAnswer(store: Store, id: string, signal: AbortSignal) {
  const look = async () => {
    const { answer, answeredBy, expiresAt } = (await store.questions.get(id)) ?? {};
    if (answer) return { answer, answeredBy };
    return expiresAt && expiresAt <= Date.now() ? null : undefined;
  };
  return poll(look, signal, 250);
}
