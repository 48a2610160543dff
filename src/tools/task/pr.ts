import { defineTool } from "../define.js";
import { wordingInput } from "../pull-requests/wording.js";
import push from "./push.js";

const load = () => import("../pull-requests/task.js");

export default defineTool({
  name: "task.pr",
  description: "Push this task, and open or update its pull request.",
  effect: "publish",
  input: wordingInput.extend(push.input.shape),
  example: { body: "Uploads are now tried three times." },
  notes:
    "It goes against the task's stream, which is pushed too if need be. The description follows the repository's template and carries the task's report; what a person wrote there stays.",
  keywords: "PR merge request propose submit for review",
  timeout: 600,
  footprint: async (input, context) => ({
    ...(await push.footprint?.(input, context)),
    grant: "publish a task's pull request",
    standsFor: ["task.push", "github.pr.create"],
  }),
  preview: async (input, context) => (await load()).preview(input, context),
  run: async (input, context) => (await load()).run(input, context),
});
