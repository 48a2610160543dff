import * as z from "zod";
import { defineTool } from "../define.js";
import { wordingInput } from "../pull-requests/wording.js";

const load = () => import("../pull-requests/stream.js");

export default defineTool({
  name: "stream.pr",
  description: "Push a stream, and open or update its pull request against the default branch.",
  effect: "publish",
  input: wordingInput.extend({
    name: z.string().min(1).max(100).optional().describe("By default, this task's stream."),
  }),
  example: { name: "billing" },
  notes: "The description follows the repository's template, and lists the stream's decisions and changes.",
  keywords: "PR epic ship",
  timeout: 600,
  footprint: () => ({ standsFor: ["task.push", "github.pr.create"] }),
  preview: async (input, context) => (await load()).preview(input, context),
  run: async (input, context) => (await load()).run(input, context),
});
