import * as z from "zod";
import { ToolError } from "../../base/errors.js";
import { writeTaskCards } from "../../tasks/cards/write.js";
import { presentNote } from "../../tasks/overview.js";
import { defineTool } from "../define.js";
import { visibleScopes } from "./notes.js";

export default defineTool({
  name: "context.forget",
  description: "Delete a note that no longer holds.",
  effect: "write",
  traits: { checkout: "none", runsPrograms: false },
  input: z.strictObject({ id: z.string().min(1) }),
  example: { id: "note_1f0c9a2b7d3e" },
  keywords: "remove outdated wrong memory decision",
  async run({ id }, context) {
    const visible = await context.store.notes.list(await visibleScopes(context));
    const note = visible.find((candidate) => candidate.id === id);
    if (!note || !(await context.store.notes.remove(id)))
      throw new ToolError("NOT_FOUND", "No note here has that id.", { next: "See context.list." });
    if (note.scope === "task") await writeTaskCards(context.taskServices);
    return { forgotten: presentNote(note) };
  },
});
