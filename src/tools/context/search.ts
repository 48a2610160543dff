import * as z from "zod";
import type { Ranker } from "../../catalog/search/ranker.js";
import type { Note, NoteScope, Notes } from "../../store/work.js";
import { presentNote } from "../../tasks/overview.js";
import { defineTool } from "../define.js";
import { searchModelOf } from "../search-model.js";
import { scopeInput, visibleScopes } from "./notes.js";

/** Caches the last search index of each store. It is rebuilt if the scopes differ, or a note is added or removed. */
const indexes = new WeakMap<Notes, { key: string; notes: Note[]; ranker: Ranker }>();

async function indexOf(stored: Notes, scopes: NoteScope[] | undefined) {
  const key = JSON.stringify([scopes, await stored.version()]);
  const last = indexes.get(stored);
  if (last?.key === key) return last;
  const [notes, { createRanker }] = await Promise.all([stored.list(scopes), import("../../catalog/search/ranker.js")]);
  const index = { key, notes, ranker: createRanker(notes) };
  indexes.set(stored, index);
  return index;
}

export default defineTool({
  name: "context.search",
  description: "Search saved notes and decisions.",
  effect: "read",
  traits: { checkout: "none", runsPrograms: false },
  input: z.strictObject({ query: z.string().max(2000), scope: scopeInput, limit: z.int().min(1).max(50).default(8) }),
  example: { query: "how are amounts stored" },
  notes: "In a task it covers that task's notes, its stream's and the repository's; outside one, all.",
  keywords: "recall memory why decided earlier known",
  async run({ query, scope, limit }, context) {
    const { notes, ranker } = await indexOf(context.store.notes, await visibleScopes(context, scope));
    const cosines = await searchModelOf(context).compare("notes", ranker.passages, query);
    return {
      notes: ranker
        .search(query, { limit, cosines })
        .flatMap((index) => notes[index] ?? [])
        .map(presentNote),
    };
  },
});
