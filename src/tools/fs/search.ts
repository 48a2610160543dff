import * as z from "zod";
import { locate, statExisting, statExistingFile } from "../../base/files/paths.js";
import { searchFiles } from "../../base/files/reading/matches.js";
import { isSecretFile } from "../../policy/secrets/secret-files.js";
import { defineTool } from "../define.js";
import { refuseOutsideCone } from "./outside-cone.js";

export default defineTool({
  name: "fs.search",
  description: "Search file contents by regular expression (ripgrep).",
  effect: "read",
  traits: { runsPrograms: false, showsFiles: true },
  input: z.strictObject({
    pattern: z.string().min(1),
    path: z.string().optional(),
    glob: z.string().optional().describe("Only files that match, as in fs.list."),
    literal: z.boolean().optional().describe("Take the pattern as plain text."),
    context: z.int().min(0).max(100).optional().describe("Lines to show around each match."),
    ignoreCase: z.boolean().optional(),
    filesOnly: z.boolean().optional().describe("Only the paths of the files that match."),
    ignored: z.boolean().optional().describe("Include what .gitignore leaves out."),
  }),
  example: { pattern: "function \\w+Error", glob: "*.ts", context: 2 },
  notes:
    "Matches are path:line:text, and context is path-line-text. It stops at 10,000 lines, and then says incomplete. Secret files such as .env are left out.",
  keywords: "grep find text string code occurrences usages references where used defined",
  footprint: ({ path }) => ({ reads: path ? [path] : [] }),
  async run({ path = ".", glob, ignored, ...query }, context) {
    const { checkout, root, signal } = context;
    const within = locate(checkout, path);
    await refuseOutsideCone(context, [within]);
    if (!statExisting(within).isDirectory()) statExistingFile(within);
    const isHidden = (found: string) => found !== within.path && isSecretFile(found);
    return searchFiles({ root, within, glob, ignored, signal }, query, isHidden);
  },
});
