import * as z from "zod";
import { hasWorktree } from "../../tasks/lookup.js";
import { hasUnpushedWork } from "../../tasks/merging/push.js";
import { saveNote, textInput } from "../context/notes.js";
import { defineTool } from "../define.js";
import { ownTask } from "../own-task.js";

export default defineTool({
  name: "task.handoff",
  description: "Leave this task for another agent to carry on, with a note on where it stands.",
  effect: "write",
  traits: { checkout: "none", runsPrograms: false, acceptsMasks: true },
  input: z.strictObject({ note: textInput.optional().describe("What is done, what is left, and what to watch for.") }),
  example: { note: "Retries work. The back-off test is still to write." },
  notes: "Nothing needs to be committed: the worktree stays as it is. Another machine gets only what was pushed.",
  keywords: "pass over transfer pause stop for now someone else",
  async run({ note }, context) {
    const task = await ownTask(context);
    const { id } = task;
    if (note) await saveNote(context, { scope: "task", subject: id, title: "Handoff", text: note });
    const isLocal = context.store.isShared && hasWorktree(task) && (await hasUnpushedWork(context.taskServices, task));
    return {
      taskSession: id,
      next: `Tell the user that any agent${isLocal ? " on this machine" : ""} can go on with task.resume {"id":"${id}"}.`,
      ...(isLocal && { warnings: ["Another machine gets only what is pushed. For that, git.commit and task.push."] }),
    };
  },
});
