import * as z from "zod";
import { defineTool } from "../define.js";
import { pageInput, showPage } from "../paging.js";
import { findArtifact } from "./lookup.js";

export default defineTool({
  name: "artifact.read",
  description: "Read an artifact a page at a time, such as the rest of a truncated result.",
  effect: "read",
  traits: { checkout: "none", runsPrograms: false, verbatim: true },
  input: z.strictObject({ id: z.string().min(1).describe("An id, or a name for its latest version."), ...pageInput }),
  example: { id: "art_1f0c9a2b7d3e", offset: 200 },
  notes: "The text is verbatim, without line numbers, so its pages join up to the whole.",
  keywords: "full output cut off too long remainder evidence",
  async run({ id, ...page }, context) {
    const artifact = await findArtifact(id, context);
    const absolute = await context.store.artifacts.fileOf(artifact);
    return showPage({ absolute, path: artifact.name, numbered: false }, page, context);
  },
});
