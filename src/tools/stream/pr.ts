import * as z from "zod";
import { lazy } from "../../base/waiting.js";
import { defineTool } from "../define.js";
import { pullFieldsInput } from "../task/pull-requests/fields.js";

const loadPlanning = () => import("../task/pull-requests/stream.js");
const loadProposing = () => import("../task/pull-requests/proposing.js");

export default defineTool({
  name: "stream.pr",
  description: "Push a stream, and open or update its pull request against the default branch.",
  effect: "publish",
  traits: { checkout: "none" },
  input: pullFieldsInput.extend({
    name: z.string().min(1).max(100).optional().describe("By default, this task's stream."),
  }),
  example: { name: "billing" },
  notes: "The description follows the repository's template, and lists the stream's decisions and changes.",
  keywords: "PR epic ship",
  timeout: 600,
  // The plan is lazy, so that GitHub gets no request for a call that policy denies.
  plan: (input, context) => ({ proposing: lazy(async () => (await loadPlanning()).planPull(input, context)) }),
  footprint: () => ({ standsFor: ["task.push", "github.pr.create"] }),
  preview: async ({ proposing }, context) => (await loadProposing()).describePlan(await proposing(), context),
  run: async ({ proposing }, context) => (await loadProposing()).propose(await proposing(), context),
});
