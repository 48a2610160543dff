import * as z from "zod";
import { ToolError } from "../../base/errors.js";
import { snapshot } from "../../base/files/editing/changes.js";
import { replaceText } from "../../base/files/editing/replace.js";
import { locate } from "../../base/files/paths.js";
import { requireText, unchanged } from "../../base/files/text-file.js";
import { countMasks } from "../../policy/secrets/secrets.js";
import { maskedView, matchMasks, unmasked } from "../../policy/secrets/unmask.js";
import { defineChange } from "./define-change.js";

export default defineChange({
  name: "fs.edit",
  description: "Replace exact text in a file. old must match once, unless all is true.",
  input: z.strictObject({
    path: z.string().min(1),
    old: z.string().min(1),
    new: z.string(),
    all: z.boolean().optional(),
  }),
  example: { path: "src/config.ts", old: "retries: 3", new: "retries: 5" },
  notes: "Write line breaks as LF: the file keeps its own. Both texts are literal. A miss shows the nearest lines.",
  keywords: "change modify fix typo substitute string line code",
  footprint: ({ path }) => ({ reads: [path], writes: [path] }),
  changesFor(edit, { checkout, secrets }) {
    const place = locate(checkout, edit.path, { write: true });
    if (edit.old === edit.new)
      throw new ToolError("VALIDATION_ERROR", "old and new are the same.", { next: "Put the changed text in new." });
    const before = snapshot(place);
    const file = requireText(before.bytes, place.path);
    const old = countMasks(edit.old) > 0 ? matchMasks(edit.old, maskedView(file.text, secrets())) : undefined;
    const texts = old && { old: unmasked(old), new: unmasked(matchMasks(edit.new, old)) };
    const { text, replaced, line } = replaceText(file, { ...edit, ...texts, path: place.path });
    if (text === file.text) throw unchanged(place.path);
    return {
      changes: [{ kind: "write", place, before, bytes: file.encode(text) }],
      data: { path: place.path, replaced, line },
    };
  },
});
