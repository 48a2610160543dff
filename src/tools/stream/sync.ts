import * as z from "zod";
import { MAX_TIMEOUT_SECONDS } from "../../catalog/entry.js";
import { streamHasOtherScripts, syncStream } from "../../tasks/merging/streams.js";
import { streamEffect } from "../../tasks/merging/team-branch.js";
import { checksFootprint, verifyChecks } from "../../tasks/verification/detect.js";
import { defineTool } from "../define.js";

export default defineTool({
  name: "stream.sync",
  description: "Merge the default branch into a stream.",
  effect: "write",
  traits: { checkout: "none" },
  input: z.strictObject({ name: z.string().min(1).max(100) }),
  example: { name: "billing" },
  notes:
    "It fetches first. Unless it is a fast-forward, the result is verified before the stream moves. It is pushed only where machines share a store.",
  keywords: "update catch up behind main",
  timeout: MAX_TIMEOUT_SECONDS,
  plan: async ({ name }, { taskServices }) => ({ name, redefined: await streamHasOtherScripts(taskServices, name) }),
  footprint: async ({ redefined }, { taskServices, settings, mainCheckout }) => ({
    effect: await streamEffect(taskServices),
    inTempWorktree: true,
    ...(redefined ? { runs: "redefined" } : checksFootprint(verifyChecks(settings, mainCheckout, mainCheckout))),
  }),
  run: ({ name, redefined }, { taskServices }) => syncStream(taskServices, name, redefined),
});
