import * as z from "zod";
import { formatBytes } from "../../base/text.js";
import { defineTool } from "../define.js";
import { findArtifact } from "./lookup.js";

export default defineTool({
  name: "artifact.delete",
  description: "Delete one version of an artifact for good.",
  effect: "destructive",
  traits: { checkout: "none", runsPrograms: false },
  input: z.strictObject({ id: z.string().min(1).describe("An id, or a name for its latest version.") }),
  example: { id: "art_1f0c9a2b7d3e" },
  keywords: "remove discard stored evidence free space",
  async preview({ id }, context) {
    const artifact = await findArtifact(id, context);
    return `Delete version ${artifact.version} of "${artifact.name}" (${artifact.id}, ${formatBytes(artifact.bytes)}).`;
  },
  async run(input, context) {
    const { id, name, version } = await findArtifact(input.id, context);
    await context.store.artifacts.remove(id);
    return { id, name, version };
  },
});
