import * as z from "zod";
import { ToolError } from "../../base/errors.js";
import { snapshot } from "../../base/files/editing/changes.js";
import { entryAt, locate } from "../../base/files/paths.js";
import { decodeText, rewrite, withEol } from "../../base/files/text-file.js";
import { defineChange } from "./define-change.js";
import { knowledgeOf } from "./seen-files.js";

export default defineChange({
  name: "fs.write",
  description: "Create a file and its folders, or replace its whole content.",
  input: z.strictObject({
    path: z.string().min(1),
    content: z.string(),
    eol: z.enum(["lf", "crlf"]).optional().describe("Changes the line endings."),
  }),
  example: { path: "docs/notes.md", content: "# Notes\n" },
  notes:
    "It refuses if the file has changed since you read it. An existing file keeps its mode, encoding, byte order mark and CRLF line endings.",
  keywords: "new save overwrite touch",
  footprint: ({ path }) => ({ writes: [path], replaces: [path] }),
  replacesWhole: true,
  changesFor({ path, content: given, eol }, context) {
    const place = locate(context.checkout, path, { write: true });
    if (path.endsWith("/"))
      throw new ToolError("VALIDATION_ERROR", `${path} names a folder.`, {
        next: "Name a file in it; the folder is made too.",
      });
    const before = entryAt(place.absolute) && snapshot(place);
    const knowledge = before && knowledgeOf(context, place, before);
    if (knowledge === "outdated")
      throw new ToolError("CONFLICT", `${place.path} has changed since you read it, so it was not written.`, {
        next: "fs.read it again, and keep what is new there. Or change only your part, with fs.edit.",
      });
    const file = before && decodeText(before.bytes, place.path);
    const content = eol ? withEol(given, eol === "lf" ? "\n" : "\r\n") : given;
    const bytes = file ? rewrite(file, content, eol !== undefined) : Buffer.from(content);
    const replaced = knowledge === "none" &&
      !before?.bytes.equals(bytes) && {
        replaced: true,
        next: `It replaced a file that you had not read. To get that back: checkpoint.restore ${JSON.stringify({ before: context.traceId, paths: [place.path] })}.`,
      };
    return {
      changes: [{ kind: "write", place, before, bytes }],
      data: { path: place.path, bytes: bytes.length, created: !before, ...replaced },
    };
  },
});
