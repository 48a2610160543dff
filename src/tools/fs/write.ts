import * as z from "zod";
import { ToolError } from "../../base/errors.js";
import { snapshot } from "../../base/files/editing/changes.js";
import { entryAt, locate } from "../../base/files/paths.js";
import { decodeText, rewrite, withEol } from "../../base/files/text-file.js";
import { defineChange } from "./define-change.js";

export default defineChange({
  name: "fs.write",
  description: "Create a file and its folders, or replace its whole content.",
  input: z.strictObject({
    path: z.string().min(1),
    content: z.string(),
    eol: z.enum(["lf", "crlf"]).optional().describe("Changes the line endings."),
  }),
  example: { path: "docs/notes.md", content: "# Notes\n" },
  notes: "An existing file keeps its mode, encoding, byte order mark and CRLF line endings.",
  keywords: "new save overwrite touch",
  footprint: ({ path }) => ({ writes: [path], replaces: [path] }),
  changesFor({ path, content: given, eol }, { checkout }) {
    const place = locate(checkout, path, { write: true });
    if (path.endsWith("/"))
      throw new ToolError("VALIDATION_ERROR", `${path} names a folder.`, {
        next: "Name a file in it; the folder is made too.",
      });
    const before = entryAt(place.absolute) && snapshot(place);
    const file = before && decodeText(before.bytes, place.path);
    const content = eol ? withEol(given, eol === "lf" ? "\n" : "\r\n") : given;
    const bytes = file ? rewrite(file, content, eol !== undefined) : Buffer.from(content);
    return {
      changes: [{ kind: "write", place, before, bytes }],
      data: { path: place.path, bytes: bytes.length, created: !before },
    };
  },
});
