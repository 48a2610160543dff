import * as z from "zod";
import { newId } from "../../base/hash.js";
import type { Note, NoteScope } from "../../store/work.js";
import { writeTaskCards } from "../../tasks/cards/write.js";
import type { CheckoutContext } from "../tool-context.js";

export const textInput = z.string().regex(/\S/).max(20_000);
export const scopeInput = z.enum(["task", "stream", "repo"]).optional();

export async function saveNote(
  { store, task, mask, taskServices }: CheckoutContext,
  note: Pick<Note, "scope" | "subject" | "title" | "text">,
): Promise<string> {
  const id = newId("note");
  await store.notes.add({
    ...note,
    id,
    title: mask(note.title),
    text: mask(note.text),
    task,
    createdAt: performance.timeOrigin + performance.now(),
  });
  if (note.scope === "task") await writeTaskCards(taskServices);
  return id;
}

/**
 * The scopes whose notes a call can see. In a task, those are the task, its stream and the repository. Outside a task
 * all notes are visible, which undefined stands for. `scope` narrows the result to one kind.
 */
export async function visibleScopes(
  { store, task }: CheckoutContext,
  scope?: Note["scope"],
): Promise<NoteScope[] | undefined> {
  const own = task ? await store.tasks.get(task) : undefined;
  if (!own) return scope && [{ scope }];
  const scopes: NoteScope[] = [
    { scope: "repo", subject: "" },
    { scope: "task", subject: own.id },
    { scope: "stream", subject: own.stream ?? "" },
  ];
  return scopes.filter((candidate) => !scope || candidate.scope === scope);
}
