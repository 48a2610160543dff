import * as z from "zod";
import type { Portal } from "../../../portal/portal.js";
import { findOpenTask } from "../../../tasks/lookup.js";
import { answerQuestion, sendMessages } from "../../../tasks/messages/send.js";
import { readDiff, readFileDiff } from "../../../tasks/review/diff.js";
import { notFound, parseInput } from "./reply.js";
import type { DiffFile } from "./wire.js";

const OBJECT_ID = z.string().regex(/^[\da-f]{40,64}$/);
const RANGE = z.object({ from: OBJECT_ID, to: OBJECT_ID, path: z.string().optional() });
const COMMENT = z.strictObject({
  text: z.string(),
  path: z.string().max(1000).optional(),
  line: z.int().min(1).max(1e9).optional(),
  code: z.string().optional(),
  isRemoved: z.boolean().optional(),
});
const REVIEW = z.strictObject({ comments: z.array(COMMENT).min(1).max(500), commit: OBJECT_ID.optional() });

/** The files that differ in a range, or with `path` the lines of one. */
export async function readFiles(portal: Portal, id: string, query: unknown): Promise<DiffFile[] | { text: string }> {
  const { path, ...range } = parseInput(RANGE, query);
  const { taskServices } = await portal.context(await portal.store.tasks.get(id));
  if (path === undefined) return readDiff(taskServices, range);
  const text = await readFileDiff(taskServices, range, path);
  return text === undefined ? Promise.reject(notFound("file")) : { text };
}

export async function sendReview(portal: Portal, id: string, body: unknown, author: string): Promise<object> {
  const { comments, commit = null } = parseInput(REVIEW, body);
  const task = await findOpenTask(portal.store, id);
  await sendMessages((await portal.context(task)).taskServices, task, author, comments, commit);
  return {};
}

export async function answer(portal: Portal, id: string, body: unknown, author: string): Promise<object> {
  const { text } = parseInput(z.strictObject({ text: z.string() }), body);
  const question = await portal.store.questions.get(id);
  if (!question) throw notFound("question");
  const { taskServices } = await portal.context(
    question.task ? await portal.store.tasks.get(question.task) : undefined,
  );
  await answerQuestion(taskServices, question, text, author);
  return {};
}
