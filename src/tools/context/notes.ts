import * as z from "zod";
import type { Note } from "../../store/work.js";
import { newId } from "../../system/hash.js";
import { postBoard } from "../../tasks/board.js";
import type { BuiltinContext } from "../context.js";

export const textInput = z.string().regex(/\S/).max(20_000);
export const scopeInput = z.enum(["task", "stream", "repo"]).optional();

export async function saveNote(
  { store, task, mask, workshop }: BuiltinContext,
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
  if (note.scope === "task") await postBoard(workshop);
  return id;
}

/** In a task: its own notes, its stream's and the repository's. Outside one: all. */
export async function visibleNotes({ store, task }: BuiltinContext, scope: Note["scope"] | undefined): Promise<Note[]> {
  const own = task ? await store.tasks.get(task) : undefined;
  const notes = await store.notes.list(
    own && [
      { scope: "repo", subject: "" },
      { scope: "task", subject: own.id },
      { scope: "stream", subject: own.stream ?? "" },
    ],
  );
  return notes.filter((note) => !scope || note.scope === scope);
}
