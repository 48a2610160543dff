import * as z from "zod";
import { parsePatch } from "../../base/files/editing/patch/parse.js";
import { planPatch } from "../../base/files/editing/patch/plan.js";
import { defineChange } from "./define-change.js";

export default defineChange({
  name: "fs.patch",
  description: "Apply a unified diff or a *** Begin Patch over many files, whole or not at all.",
  input: z.strictObject({ patch: z.string().min(1) }),
  example: { patch: "--- a/src/config.ts\n+++ b/src/config.ts\n@@ -1 +1 @@\n-retries: 3\n+retries: 5\n" },
  notes: "Hunks are placed by their text, so line numbers and counts may be off. Deleted files go to the trash.",
  keywords: "multiple several edits at once atomic hunks",
  footprint({ patch }) {
    const files = parsePatch(patch);
    const reads = files.flatMap(({ from }) => from ?? []);
    return { reads, writes: [...reads, ...files.flatMap(({ to }) => to ?? [])] };
  },
  changesFor({ patch }, { checkout }) {
    const { changes, files } = planPatch(checkout, patch);
    return { changes, data: { files } };
  },
});
