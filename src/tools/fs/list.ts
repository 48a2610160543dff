import * as z from "zod";
import { locate, statExisting } from "../../base/files/paths.js";
import { listFiles } from "../../base/files/reading/listing.js";
import { defineTool } from "../define.js";
import { refuseOutsideCone } from "./outside-cone.js";

export default defineTool({
  name: "fs.list",
  description: "List a folder, or find files by glob.",
  effect: "read",
  traits: { runsPrograms: false },
  input: z.strictObject({
    path: z.string().optional(),
    glob: z.string().optional().describe("Without a slash it matches names at any depth. A leading ! excludes."),
    depth: z.int().min(1).optional().describe("Deeper files are counted under their folder."),
    ignored: z.boolean().optional().describe("Include what .gitignore leaves out."),
  }),
  example: { path: "src", glob: "*.test.ts" },
  notes: "Without depth or glob, it goes as deep as fits in 200 lines.",
  keywords: "ls tree directory contents filename name pattern extension project structure",
  async run({ path = ".", glob, depth, ignored }, context) {
    const { checkout, root, signal } = context;
    const within = locate(checkout, path);
    await refuseOutsideCone(context, [within]);
    if (!statExisting(within).isDirectory()) return { text: within.path, totalFiles: 1 };
    return listFiles({ root, within, glob, ignored, signal }, depth);
  },
});
