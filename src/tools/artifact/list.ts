import * as z from "zod";
import { defineTool } from "../define.js";
import { presentArtifact } from "./lookup.js";

export default defineTool({
  name: "artifact.list",
  description: "List saved artifacts and spilled output with their versions, newest first.",
  effect: "read",
  traits: { checkout: "none", runsPrograms: false },
  input: z.strictObject({
    name: z.string().optional(),
    kind: z.enum(["saved", "output"]).optional(),
    limit: z.int().min(1).max(1000).default(50),
  }),
  example: { name: "coverage" },
  keywords: "evidence reports stored",
  async run(filter, { store, task }) {
    return { artifacts: (await store.artifacts.list({ ...filter, task: task ?? undefined })).map(presentArtifact) };
  },
});
