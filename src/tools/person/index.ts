import * as z from "zod";
import { ToolError } from "../../base/errors.js";
import { MAX_TIMEOUT_SECONDS } from "../../catalog/entry.js";
import { defineTool } from "../define.js";
import type { BuiltinContext } from "../tool-context.js";
import { addQuestion, waitForAnswer } from "./questions.js";

/** Stores a question, unless the same one waits already. */
function openQuestion(context: BuiltinContext, text: string, options: string[]) {
  const { store, task } = context;
  return store.hold("questions", async () => {
    const same = (await store.questions.pending()).find(
      (each) => !each.form && each.task === task && each.text === text && String(each.options) === String(options),
    );
    return same ?? addQuestion(context, "person.ask", { task, text, options, form: null });
  });
}

const ask = defineTool({
  name: "person.ask",
  description: "Ask the user a question, and wait for their answer.",
  effect: "read",
  traits: { checkout: "state", runsPrograms: false, waitsLong: true },
  input: z.strictObject({
    question: z.string().regex(/\S/).max(4000).describe("With all that they need to know to answer it."),
    options: z
      .array(z.string().regex(/\S/).max(200))
      .max(10)
      .optional()
      .describe("Answers to offer. They may give another."),
  }),
  example: {
    question: "Should totals be rounded for each line, or once for the order?",
    options: ["Each line", "Once"],
  },
  notes:
    "It shows in the console and in toolcrib tasks. In a task you may end your turn instead of waiting: the answer then reaches the task as a message.",
  keywords: "human clarify unsure decide choose stuck blocked opinion advice",
  timeout: MAX_TIMEOUT_SECONDS,
  preview: ({ question }) => `Ask the user: ${question}`,
  async run({ question, options = [] }, context) {
    const { store, task, mask, signal, progress } = context;
    const asked = await openQuestion(context, mask(question.trim()), options.map(mask));
    const { id } = asked;
    progress(
      `Waiting for the user's answer to ${id}.${task ? " You may end your turn instead: it then comes as a message." : ""}`,
    );
    const answered = await waitForAnswer(store, asked, signal).catch(async (error: unknown) => {
      // Outside a task, nothing could bring a later answer to the agent.
      if (!task) await store.questions.expire(id);
      throw signal.aborted && task
        ? new ToolError("TIMEOUT", "", {
            next: "",
            data: {
              questionId: id,
              next: "The question stays open. End your turn, or go on: its answer comes as a message.",
            },
          })
        : error;
    });
    if (answered) return { ...answered, questionId: id };
    throw new ToolError("CONFLICT", "The question was closed without an answer.", {
      next: "Its task may have been finished. See task.list.",
    });
  },
});

export default [ask];
