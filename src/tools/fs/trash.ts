import * as z from "zod";
import { locate, statExisting } from "../../base/files/paths.js";
import { newId } from "../../base/hash.js";
import { defineChange, refuseRoot } from "./define-change.js";

export default defineChange({
  name: "fs.trash",
  description: "Delete a file or folder; fs.restore brings it back.",
  input: z.strictObject({ path: z.string().min(1) }),
  example: { path: "src/unused.ts" },
  notes: "A link is deleted itself, not its target. The trash is kept for 30 days by default.",
  keywords: "remove rm erase directory get rid of",
  footprint: ({ path }) => ({ writes: [path] }),
  changesFor({ path }, { checkout }) {
    const place = locate(checkout, path, { write: true, keepLastLink: true });
    refuseRoot(place);
    statExisting(place);
    const id = newId("del");
    return { changes: [{ kind: "trash", place, id }], data: { path: place.path, id } };
  },
});
