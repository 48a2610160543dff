import * as z from "zod";
import { ToolError } from "../../base/errors.js";
import { existingStream, readBranches } from "../../tasks/branches.js";
import { defineTool } from "../define.js";
import { ownTask } from "../own-task.js";
import type { CheckoutContext } from "../tool-context.js";
import { saveNote, scopeInput, textInput } from "./notes.js";

async function streamFor(named: string | undefined, context: CheckoutContext): Promise<string> {
  const stream = named
    ? existingStream(await readBranches(context.taskServices), named)
    : context.task && (await ownTask(context)).stream;
  if (stream) return stream;
  throw new ToolError("VALIDATION_ERROR", "This call is not in a stream's task.", {
    next: 'Name the stream in stream, or use scope "repo".',
  });
}

export default defineTool({
  name: "context.save",
  description: "Save a note or a decision for later agents.",
  effect: "write",
  traits: { checkout: "none", runsPrograms: false, acceptsMasks: true },
  input: z.strictObject({
    text: textInput,
    title: z.string().max(200).optional(),
    scope: scopeInput.describe(
      "By default the task, or outside one the repository. A stream's notes are its decisions.",
    ),
    stream: z.string().optional().describe("By default, the task's."),
  }),
  example: { text: "Amounts are integers, in cents.", scope: "stream" },
  keywords: "remember memory learned write down",
  async run({ text, title = "", stream, scope: given }, context) {
    const scope = given ?? (stream ? "stream" : context.task ? "task" : "repo");
    const subject =
      scope === "repo" ? "" : scope === "task" ? (await ownTask(context)).id : await streamFor(stream, context);
    return { id: await saveNote(context, { scope, subject, title, text }), scope };
  },
});
