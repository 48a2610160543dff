import * as z from "zod";
import { locate, statExistingFile } from "../../base/files/paths.js";
import { defineTool } from "../define.js";
import { pageInput, showPage } from "../paging.js";
import { refuseOutsideCone } from "./outside-cone.js";
import { noteRead } from "./seen-files.js";

export default defineTool({
  name: "fs.read",
  description: "Read a text file with line numbers, a page at a time, or view an image.",
  effect: "read",
  traits: { runsPrograms: false, showsFiles: true },
  input: z.strictObject({ path: z.string().min(1), ...pageInput }),
  example: { path: "src/index.ts", offset: 40, limit: 80 },
  notes: "Each line is its number, a tab and its text. While the result has nextOffset, pass that as offset for more.",
  keywords: "open show look see print cat contents source code screenshot picture",
  footprint: ({ path }) => ({ reads: [path] }),
  async run({ path, ...page }, context) {
    const place = locate(context.checkout, path);
    await refuseOutsideCone(context, [place]);
    const remember = noteRead(context, place, statExistingFile(place));
    const shown = await showPage({ ...place, numbered: true }, page, context);
    remember();
    return shown;
  },
});
