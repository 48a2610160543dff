import * as z from "zod";
import { snapshot } from "../../base/files/editing/changes.js";
import { parsePatch } from "../../base/files/editing/patch/parse.js";
import { planPatch } from "../../base/files/editing/patch/plan.js";
import type { Checkout } from "../../base/files/paths.js";
import { locate } from "../../base/files/paths.js";
import { decodeText } from "../../base/files/text-file.js";
import { countMasks, maskRefusal } from "../../policy/secrets/secrets.js";
import { maskedView, matchMasks, unmasked } from "../../policy/secrets/unmask.js";
import { defineChange } from "./define-change.js";
import { knowledgeOf, outdatedError } from "./seen-files.js";

/** Plans a patch whose lines show masks, with the secrets of its files put back. A secret cannot move to another file. */
function planMaskedPatch(checkout: Checkout, patch: string, secrets: string[]) {
  const textOf = (path: string, bytes: Buffer | undefined) => (bytes && decodeText(bytes, path)?.text) ?? "";
  const places = parsePatch(patch).flatMap(({ from }) => (from ? locate(checkout, from) : []));
  const originals = places.map((place) => textOf(place.path, snapshot(place).bytes));
  // A changed line has its mask twice, and a line of context may be in two hunks.
  const matched = matchMasks(patch, maskedView(originals.join("\n"), secrets), 3);
  const plan = planPatch(checkout, unmasked(matched));
  for (const change of plan.changes) {
    if (change.kind !== "write") continue;
    const { place, bytes, before } = change;
    const isNew = (value: string) =>
      textOf(place.path, bytes).includes(value) && !textOf(place.path, before?.bytes).includes(value);
    if (matched.values.some(isNew)) throw maskRefusal(place.path);
  }
  return plan;
}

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
  changesFor({ patch }, context) {
    const { checkout, secrets } = context;
    const { changes, files } =
      countMasks(patch) > 0 ? planMaskedPatch(checkout, patch, secrets()) : planPatch(checkout, patch);
    // A patch that deletes a file and adds it anew replaces it whole, as fs.write does.
    const added = parsePatch(patch).flatMap(({ from, to }) => (to && !from ? locate(checkout, to).path : []));
    for (const change of changes) {
      const before = change.kind === "write" && added.includes(change.place.path) && change.before;
      if (before && knowledgeOf(context, change.place, before) === "outdated") throw outdatedError(change.place.path);
    }
    return { changes, data: { files } };
  },
});
