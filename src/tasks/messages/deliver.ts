import type { MessageForAgent } from "../../base/envelope.js";
import { byteLength, clip } from "../../base/text.js";
import type { Message } from "../../store/conversation.js";
import type { Store } from "../../store/records.js";

async function present(
  { questions }: Store,
  { text, path, line, code, isRemoved, question, author }: Message,
): Promise<MessageForAgent> {
  const asked = question ? await questions.get(question) : undefined;
  return {
    text,
    ...(path !== null && { path }),
    ...(line !== null && { line }),
    ...(code !== null && { code }),
    ...(isRemoved === 1 && { isRemoved: true }),
    ...(asked && { answers: clip(asked.text, 300) }),
    from: author,
  };
}

/**
 * Takes a task's unread messages for `to`, so that nobody else gets them. It takes as many as fit in `maxBytes`, and at least
 * one. An answer that the caller has already is taken but not returned.
 */
export async function takeMessages(
  store: Store,
  task: string,
  to: string,
  maxBytes: number,
  hasAnswer = (_question: string) => false,
): Promise<{ messages: MessageForAgent[]; left: number }> {
  const unread = await store.messages.unread(task);
  const fitting = new Map<string, MessageForAgent | undefined>();
  let bytes = 0;
  for (const message of unread) {
    const shown = message.question && hasAnswer(message.question) ? undefined : await present(store, message);
    const isFirst = bytes === 0;
    bytes += byteLength(JSON.stringify(shown) ?? "");
    if (!shown || isFirst || bytes <= maxBytes) fitting.set(message.id, shown);
  }
  const taken = fitting.size > 0 ? await store.messages.deliver([...fitting.keys()], to) : [];
  return {
    messages: [...fitting].flatMap(([id, shown]) => (taken.includes(id) && shown) || []),
    left: unread.length - fitting.size,
  };
}

function describe({ text, path, line, code, isRemoved, answers }: MessageForAgent): string {
  if (answers) return `You asked: ${answers}\nThe answer: ${text}`;
  const place = path && `On ${path}:${line}${isRemoved ? ", a line that you removed" : ""}\n`;
  return `${place ?? ""}${code === undefined ? "" : `| ${code}\n`}${text}`;
}

/** Messages as text, for a model that gets them through its host. */
export const describeMessages = (task: string, messages: MessageForAgent[]): string =>
  [
    `The user has sent this through toolcrib, about your work in the task ${task}. Act on it before you finish.`,
    ...messages.map(describe),
  ].join("\n\n");
