import { lazy } from "../../base/waiting.js";
import { defineTool } from "../define.js";
import { pullFieldsInput } from "./pull-requests/fields.js";
import push, { planPush } from "./push.js";

const loadPlanning = () => import("./pull-requests/task.js");
const loadProposing = () => import("./pull-requests/proposing.js");

export default defineTool({
  name: "task.pr",
  description: "Push this task, and open or update its pull request.",
  effect: "publish",
  input: pullFieldsInput.extend(push.input.shape),
  example: { body: "Uploads are now tried three times." },
  notes:
    "It goes against the task's stream, which is pushed too if need be. The description follows the repository's template and carries the task's report; what a person wrote there stays.",
  keywords: "PR merge request propose submit for review",
  timeout: 600,
  async plan({ force, hosts: _hosts, sandbox: _sandbox, ...fields }, context) {
    const pushing = await planPush({ force }, context);
    // The plan is lazy, so that GitHub gets no request for a call that policy denies.
    return { pushing, proposing: lazy(async () => (await loadPlanning()).planPull(pushing, fields, context)) };
  },
  footprint: async ({ pushing }, context) => ({
    ...(await push.footprint?.(pushing, context)),
    grant: "publish a task's pull request",
    standsFor: ["task.push", "github.pr.create"],
  }),
  preview: async ({ proposing }, context) => (await loadProposing()).describePlan(await proposing(), context),
  run: async ({ proposing }, context) => (await loadProposing()).propose(await proposing(), context),
});
