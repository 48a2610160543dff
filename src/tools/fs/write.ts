import * as z from "zod";
import { ToolError } from "../../base/errors.js";
import { snapshot } from "../../base/files/editing/changes.js";
import { entryAt, locate } from "../../base/files/paths.js";
import { decodeText, rewrite, withEol } from "../../base/files/text-file.js";
import { unmask } from "../../policy/secrets/unmask.js";
import { defineChange } from "./define-change.js";
import { knowledgeOf, outdatedError } from "./seen-files.js";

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
    if (knowledge === "outdated") throw outdatedError(place.path);
    const file = before && decodeText(before.bytes, place.path);
    const whole = file ? unmask(given, file.text, context.secrets()) : given;
    const content = eol ? withEol(whole, eol === "lf" ? "\n" : "\r\n") : whole;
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
