import { z } from "zod";
import { diffOfCheckpoint } from "../../checkpoints/diff.js";
import { defineTool } from "../define.js";
import { upToDateHistory } from "./up-to-date.js";

export default defineTool({
  name: "checkpoint.diff",
  description: "Show what the call after a checkpoint changed, as a diff.",
  effect: "read",
  traits: { checkout: "none", runsPrograms: false },
  input: z.strictObject({ id: z.string().min(1) }),
  example: { id: "ckp_1" },
  notes: "A secret file shows only its name.",
  keywords: "what did that command change step before after",
  async run({ id }, context) {
    return { text: await diffOfCheckpoint(await upToDateHistory(context), id) };
  },
});
