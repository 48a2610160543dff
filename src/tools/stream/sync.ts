import * as z from "zod";
import { syncStream } from "../../tasks/streams.js";
import { streamEffect } from "../../tasks/team-branch.js";
import { defineTool } from "../define.js";

export default defineTool({
  name: "stream.sync",
  description: "Merge the default branch into a stream.",
  effect: "write",
  input: z.strictObject({ name: z.string().min(1).max(100) }),
  example: { name: "billing" },
  notes: "It fetches first. The result is not verified, and is pushed only where machines share a store.",
  keywords: "update catch up behind main",
  timeout: 600,
  footprint: async (_input, { workshop }) => ({ effect: await streamEffect(workshop) }),
  run: ({ name }, { workshop }) => syncStream(workshop, name),
});
