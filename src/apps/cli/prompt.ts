import { createInterface } from "node:readline";
import { oneLineOf, quoted } from "../../base/terminal-text.js";
import { plural } from "../../base/text.js";
import type { Answer } from "../../portal/approvals/answers.js";
import { choicesOf, type Scope } from "../../portal/approvals/wording.js";
import type { Portal } from "../../portal/portal.js";
import type { Approval } from "../../store/approval-records.js";
import { diffAsText } from "../../tasks/review/diff.js";
import { sinceLastSeen } from "../../tasks/review/ranges.js";
import { warn } from "./output.js";
import { showDiff } from "./pager.js";

const KEYS: Record<Scope, string> = { once: "y", task: "t", always: "a" };

/** Shows what a merge or a push would deliver: the comments so far, what has changed since the last look, and all of it. */
async function showDelivery(portal: Portal, approval: Approval): Promise<void> {
  const { delivery } = approval.details;
  const task = delivery && approval.task ? await portal.store.tasks.get(approval.task) : undefined;
  if (!delivery || !task) return;
  const { taskServices } = await portal.context(task);
  const comments = (await portal.store.messages.list(task.id)).map(
    ({ path, line, text, deliveredAt }) =>
      `${path ? `${path}:${line}: ` : ""}${text}${deliveredAt ? "" : " (not delivered yet)"}`,
  );
  const section = (title: string, text: string) => (text ? `${title}:\n${quoted(text.trimEnd())}\n\n` : "");
  try {
    const since = await sinceLastSeen(taskServices, task.id, { ...delivery, commit: delivery.to }, approval);
    const sections = [
      section("What people have said", comments.join("\n")),
      since ? section(`Changed since the last ${since.what}`, await diffAsText(taskServices, since)) : "",
      section("All that would land", await diffAsText(taskServices, delivery)),
    ];
    await showDiff(sections.join(""), process.stderr);
  } catch (error) {
    if (!approval.elsewhere) throw error;
    warn(`Its diff cannot be shown: its commits are on ${approval.elsewhere}, and not in this clone.`);
  }
}

function describe(approval: Approval, taskTitle: string | undefined): string {
  const { id, title, tool, effect, caller, root, task, reason, preview } = approval;
  // The summary follows the preview, so that a long preview cannot push the summary off the screen.
  return [
    `\n${quoted(preview)}\n`,
    oneLineOf(title),
    oneLineOf(
      `${id}: ${caller} wants to call ${tool} (${effect}) in ${task ? `task ${task} (${taskTitle})` : root}. The preview has ${plural(preview.split("\n").length, "line")}.`,
    ),
    oneLineOf(`Why you are asked: ${reason}`),
    ...choicesOf(approval).map(
      ({ scope, label, allows }) => `  ${oneLineOf(`${KEYS[scope]} = ${label.toLowerCase()}. ${allows}`)}`,
    ),
    "  n [reason] = deny, Enter = decide later",
  ].join("\n");
}

/** Parses what the person typed, such as "y" or "n too risky". Returns undefined for "decide later". */
function parseAnswer(line: string, approval: Approval): Answer | undefined {
  const [, reason] = /^no?\b[\s,:]*(.*)/i.exec(line) ?? [];
  if (reason !== undefined) return { deny: reason };
  const word = line.toLowerCase().replace(/^yes$/, "y");
  const scope = choicesOf(approval).find((choice) => word === choice.scope || word === KEYS[choice.scope])?.scope;
  return scope && { approve: scope };
}

/**
 * Shows each approval request at the terminal and records the answer. Returns whether any request was decided. `where`
 * says how the decision was made, for example "toolcrib approve at a terminal".
 */
export async function askAtTerminal(
  portal: Portal,
  approvals: Approval[],
  where: string,
  { isRepeated = false, signal }: { isRepeated?: boolean; signal: AbortSignal },
): Promise<boolean> {
  // The terminal itself edits the line, so that a pager finds it in its usual mode.
  const terminal = createInterface({
    input: process.stdin,
    output: process.stderr,
    terminal: false,
    signal,
    prompt: "Approve? [y/N] ",
  });
  const lines = terminal[Symbol.asyncIterator]();
  let isAnyDecided = false;
  try {
    for (const [index, approval] of approvals.entries()) {
      // An earlier answer may have covered it, and its agent may have asked anew.
      if (index > 0 && (await portal.store.approvals.get(approval.id))?.status !== "pending") continue;
      terminal.pause();
      await showDelivery(portal, approval);
      if (signal.aborted) break;
      warn(describe(approval, approval.task ? (await portal.store.tasks.get(approval.task))?.title : undefined));
      terminal.prompt();
      const { value, done } = await lines.next();
      if (done) break;
      const answer = parseAnswer(value.trim(), approval);
      if (answer) await portal.decisions.decide(approval.id, answer, where, { isRepeated });
      const hasStarted = approval.details.input && !approval.elsewhere && !isRepeated;
      warn(
        answer
          ? "approve" in answer
            ? `Approved.${hasStarted ? " It runs in the background, and goes on if you close this terminal." : ""}`
            : "Denied."
          : "It still waits.",
      );
      isAnyDecided ||= answer !== undefined;
    }
  } finally {
    terminal.close();
  }
  return isAnyDecided;
}
