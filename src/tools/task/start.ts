import * as z from "zod";
import { MAX_TIMEOUT_SECONDS } from "../../catalog/entry.js";
import { startTask } from "../../tasks/life-cycle/start.js";
import { stepsFootprint } from "../../tasks/verification/detect.js";
import { defineTool } from "../define.js";
import { refInput } from "../git/arguments.js";
import { sandboxInput } from "../sandbox-input.js";
import { enterOpened, originInput, titleInput } from "./opened.js";

const pulls = () => import("./pull-requests/starting.js");

export default defineTool({
  name: "task.start",
  description: "Start a task: a branch and a worktree of your own.",
  effect: "write",
  traits: { managesTasks: true, checkout: "none", checksOutFiles: true, acceptsMasks: true },
  input: z
    .strictObject({
      title: titleInput.optional(),
      ...originInput,
      branch: refInput.describe("The branch to use, new or existing."),
      pr: z
        .union([z.int().min(1), z.string().max(500)])
        .optional()
        .describe("A pull request to work on, by number or address."),
      ...sandboxInput,
    })
    .refine(({ title, pr }) => title ?? pr, "title is required")
    .refine(
      ({ pr, stream, base, branch }) => !pr || !(stream ?? base ?? branch),
      "pr gives the branch and the base, so leave those out",
    ),
  example: { title: "Retry failed uploads" },
  notes: "Pass its taskSession beside input in every later call.",
  keywords: "create begin new work isolated parallel workspace feature checkout PR",
  timeout: MAX_TIMEOUT_SECONDS,
  plan: async ({ pr, ...input }, context) => ({
    ...input,
    pr: pr ? await (await pulls()).pullToStart(pr, context) : undefined,
  }),
  footprint({ pr }, { settings, mainCheckout }) {
    const setup = stepsFootprint(settings.tasks.setup, mainCheckout);
    if (!pr?.isFork) return setup;
    const { number, user, head } = pr.pull;
    // Ask the user first, because the task's setup and git's hooks would run a stranger's code from the fork.
    return { ...setup, concern: `#${number} brings the code of a fork, by ${user}, at ${head.sha}` };
  },
  async run({ pr, title, hosts: _hosts, sandbox: _sandbox, ...input }, context) {
    const opened = pr
      ? await (await pulls()).startFromPull(pr, title, context)
      : await startTask(context.taskServices, { ...input, title: context.mask(title?.trim() ?? "") });
    return enterOpened(opened, context);
  },
});
