import { buffer } from "node:stream/consumers";
import { ToolError } from "../../../base/errors.js";
import { splitWords } from "../../../base/formats/shell-words.js";
import { decodeAnyText } from "../../../base/formats/small-text.js";
import { resolveCommit } from "../../../base/git/git.js";
import { refuseInsidePortal } from "../../../base/process/ancestry.js";
import { clip } from "../../../base/text.js";
import { currentUser } from "../../../portal/approvals/answers.js";
import { findOpenTask, refOf } from "../../../tasks/lookup.js";
import { quoteLine } from "../../../tasks/messages/quote.js";
import { answerQuestion, sendMessages } from "../../../tasks/messages/send.js";
import { replaceHostArgs } from "../../run/start.js";
import { print } from "../output.js";
import { folderOfTask, folderThatHas } from "../repositories.js";
import { withPortal } from "../session.js";

const textOf = async (words: string[]) =>
  words.join() === "-" ? decodeAnyText(await buffer(process.stdin)) : words.join(" ");

export async function tell(
  cwd: string,
  name: string,
  words: string[],
  { at, hostArgs }: { at?: { path: string; line: number }; hostArgs?: string },
): Promise<void> {
  refuseInsidePortal("send a message to an agent");
  const text = await textOf(words);
  await withPortal(await folderOfTask(cwd, name), async (portal) => {
    const task = await findOpenTask(portal.store, name);
    const { taskServices, git } = await portal.context(task);
    const comment = { text, ...(at && (await quoteLine(taskServices, task, at.path, at.line))) };
    const commit = at && (await resolveCommit(git, await refOf(git, task)));
    if (hostArgs !== undefined) await replaceHostArgs(taskServices, task, splitWords(hostArgs));
    await sendMessages(taskServices, task, currentUser(), [comment], commit ?? null);
    print("Sent. The agent gets it with its next step, and toolcrib tasks shows it as unread until then.");
  });
}

export async function answer(cwd: string, id: string, words: string[]): Promise<void> {
  refuseInsidePortal("answer an agent's question");
  const text = await textOf(words);
  await withPortal(await folderThatHas(cwd, ({ questions }) => questions.get(id)), async (portal) => {
    const question = await portal.store.questions.get(id);
    if (!question)
      throw new ToolError("NOT_FOUND", `There is no question "${clip(id, 100)}".`, {
        next: "toolcrib tasks shows those that wait.",
      });
    const { taskServices } = await portal.context(
      question.task ? await portal.store.tasks.get(question.task) : undefined,
    );
    await answerQuestion(taskServices, question, text, currentUser());
  });
  print("Answered.");
}
