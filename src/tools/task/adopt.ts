import { resolve } from "node:path";
import * as z from "zod";
import { expandHome } from "../../base/process/which.js";
import { MAX_TIMEOUT_SECONDS } from "../../catalog/entry.js";
import { adoptTask } from "../../tasks/life-cycle/start.js";
import { stepsFootprint } from "../../tasks/verification/detect.js";
import { defineTool } from "../define.js";
import { sandboxInput } from "../sandbox-input.js";
import { enterOpened, originInput, titleInput } from "./opened.js";

export default defineTool({
  name: "task.adopt",
  description: "Make a task of a git worktree that a host or a person has made.",
  effect: "write",
  traits: { managesTasks: true, checkout: "none", checksOutFiles: true, acceptsMasks: true },
  input: z.strictObject({
    path: z.string().min(1).describe("The worktree: absolute, or from this checkout."),
    title: titleInput.optional(),
    ...originInput,
    setup: z.boolean().default(true).describe("false where it needs no [tasks] setup."),
    ...sandboxInput,
  }),
  example: { path: "../app-hotfix" },
  notes: "A detached HEAD is given a branch. task.finish leaves the worktree and its branch in place.",
  keywords: "existing already register import attach take over",
  timeout: MAX_TIMEOUT_SECONDS,
  footprint: ({ path, setup }, { settings, root }) =>
    stepsFootprint(setup ? settings.tasks.setup : [], resolve(root, expandHome(path))),
  async run({ hosts: _hosts, sandbox: _sandbox, ...input }, context) {
    const path = resolve(context.root, expandHome(input.path));
    const title = input.title && context.mask(input.title.trim());
    return enterOpened(await adoptTask(context.taskServices, { ...input, path, title }), context);
  },
});
