// How a person speaks to a task's agent. No tool calls these functions.

import { ToolError } from "../../base/errors.js";
import { newId } from "../../base/hash.js";
import { byteLength, clip } from "../../base/text.js";
import { isSecretFile } from "../../policy/secrets/secret-files.js";
import type { Message, Question } from "../../store/conversation.js";
import type { Task } from "../../store/work.js";
import { runOf, wakeRun } from "../runs/runs.js";
import type { TaskServices } from "../services.js";
import { markUnread } from "./marker.js";

/** A message must fit, with what it quotes, in the smallest output that a host passes on from a hook. */
const MAX_MESSAGE_BYTES = 6000;
const MAX_CODE_BYTES = 500;

export interface Comment {
  text: string;
  path?: string | undefined;
  line?: number | undefined;
  code?: string | undefined;
  isRemoved?: boolean | undefined;
}

const invalid = (message: string, next: string) => new ToolError("VALIDATION_ERROR", message, { next });

function checkText(text: string): string {
  if (!text.trim()) throw invalid("The text is empty.", "Say what the agent should know.");
  if (byteLength(text) > MAX_MESSAGE_BYTES)
    throw invalid(
      `The text has ${byteLength(text)} bytes, and the limit is ${MAX_MESSAGE_BYTES}.`,
      "Put it in a file in the task's worktree, and name that.",
    );
  return text.trim();
}

function toMessage({ mask }: TaskServices, task: string, author: string, comment: Comment, position = 0): Message {
  const { text, path = null, line = null, code, isRemoved } = comment;
  return {
    id: newId("msg"),
    task,
    text: mask(checkText(text)),
    path,
    line,
    code: code === undefined || isSecretFile(path ?? "") ? null : clip(mask(code), MAX_CODE_BYTES),
    isRemoved: isRemoved ? 1 : 0,
    reviewedCommit: null,
    question: null,
    author,
    // The fraction keeps the comments of one review in order.
    createdAt: Date.now() + position / 1000,
    deliveredAt: null,
    deliveredTo: null,
  };
}

async function announce(services: TaskServices, task: string): Promise<void> {
  markUnread(services.stateFolder, task);
  await wakeRun(services, task);
}

/**
 * Tells the agent of a run what has become of its request, since it may have ended its turn to wait for that. It does not wake
 * a run that a person has stopped.
 */
export async function tellOfDecision(services: TaskServices, id: string): Promise<void> {
  const approval = await services.store.approvals.get(id);
  const run = approval?.task && /^(mcp|host)\b/.test(approval.caller) ? runOf(services, approval.task) : undefined;
  if (!approval?.task || !run) return;
  const { task, title, status, note, result, decidedBy } = approval;
  // What a yes has started needs the agent only if it fails.
  if (status === "running" || result?.status === "ok") return;
  const failure =
    result?.status === "error" &&
    `was approved, but failed: ${clip(result.error.message, 1000)} Repeat the call for the details.`;
  const outcome =
    status === "denied"
      ? `was denied${note ? `: ${note}` : "."} Do not try it another way.`
      : failure || "was approved. If you have not done so yet, repeat exactly that call.";
  await services.store.messages.add([
    toMessage(services, task, decidedBy ?? "toolcrib", { text: `Your request "${title}" ${outcome}` }),
  ]);
  if (run.state === "stopped") markUnread(services.stateFolder, task);
  else await announce(services, task);
}

/** Stores messages for the task's agent. `reviewedCommit` is given if they are a review of that commit. */
export async function sendMessages(
  services: TaskServices,
  task: Task,
  author: string,
  comments: Comment[],
  reviewedCommit: string | null,
): Promise<void> {
  await services.store.messages.add(
    comments.map((comment, index) => ({ ...toMessage(services, task.id, author, comment, index), reviewedCommit })),
  );
  if (!task.elsewhere) await announce(services, task.id);
}

/** Answers a question. The call that waits for it gets the answer, and if there is none, the task's agent gets it as a message. */
export async function answerQuestion(
  services: TaskServices,
  question: Question,
  text: string,
  author: string,
): Promise<void> {
  const { id, form } = question;
  // The answer to a form is for the MCP server that asked, so the task's agent gets no message.
  const task = form ? null : question.task;
  const answer = services.mask(checkText(text));
  if (form && answer !== text.trim())
    throw invalid(
      "The answer seems to hold a secret, and answers are stored.",
      "A server must not ask for a secret in a form. Answer Decline.",
    );
  if (form) (await import("./form.js")).readFormAnswer(JSON.parse(form), answer);
  const message = task ? { ...toMessage(services, task, author, { text }), question: id } : undefined;
  if (!(await services.store.questions.answer(id, answer, author, message))) {
    const now = await services.store.questions.get(id);
    const why = now?.answeredBy ? `${now.answeredBy} has answered it already` : "its agent no longer waits for it";
    throw new ToolError("CONFLICT", `The question ${id} is closed: ${why}.`, {
      next: "toolcrib tell sends a message to an open task.",
    });
  }
  if (task) await announce(services, task);
}
