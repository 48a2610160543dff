import * as z from "zod";
import { MAX_TIMEOUT_SECONDS } from "../../catalog/entry.js";
import { syncStream } from "../../tasks/merging/streams.js";
import { streamEffect } from "../../tasks/merging/team-branch.js";
import { stepsFootprint, verifyChecks, withSetup } from "../../tasks/verification/detect.js";
import { defineTool } from "../define.js";
import { sandboxInput } from "../sandbox-input.js";

export default defineTool({
  name: "stream.sync",
  description: "Merge the default branch into a stream.",
  effect: "write",
  traits: { managesTasks: true, checkout: "none" },
  input: z.strictObject({ name: z.string().min(1).max(100), ...sandboxInput }),
  example: { name: "billing" },
  notes:
    "It fetches first. Unless it is a fast-forward, the result is verified before the stream moves. It is pushed only where machines share a store.",
  keywords: "update catch up behind main",
  timeout: MAX_TIMEOUT_SECONDS,
  footprint: async (_input, { taskServices, settings, mainCheckout }) => ({
    effect: await streamEffect(taskServices),
    ...stepsFootprint(withSetup(verifyChecks(settings, mainCheckout, mainCheckout), settings), mainCheckout),
  }),
  run: ({ name }, { taskServices }) => syncStream(taskServices, name),
});
