import { createInterface } from "node:readline";
import { oneLineOf, quoted } from "../../base/terminal-text.js";
import { plural } from "../../base/text.js";
import { type Answer, type Decisions, type Scope, scopesOf } from "../../portal/approvals/answers.js";
import type { Approval } from "../../store/records.js";
import { warn } from "./output.js";

const KEYS: Record<Scope, string> = { once: "y", task: "t", always: "a" };
const LABELS: Record<Scope, string> = { once: "once", task: "for this task", always: "always" };

function describe(approval: Approval): string {
  const { id, tool, effect, caller, root, task, reason, preview, standing } = approval;
  // Some questions are asked only once, and then any yes lasts.
  const labels = standing?.lasts?.some(Boolean) ? { ...LABELS, once: "yes, and remember it" } : LABELS;
  const choices = scopesOf(approval).map((scope) => `${KEYS[scope]} = ${labels[scope]}`);
  // The summary follows the preview, so that a long preview cannot push the summary off the screen.
  return [
    `\n${quoted(preview)}\n`,
    oneLineOf(
      `${id}: ${caller} wants to call ${tool} (${effect}) in ${task ? `task ${task}` : root}. The preview has ${plural(preview.split("\n").length, "line")}.`,
    ),
    oneLineOf(`Why you are asked: ${reason}`),
    ...(standing ? [oneLineOf(`Approving more than once would allow: ${standing.covers.join("; ")}`)] : []),
    `${choices.join(", ")}, n [reason] = deny, Enter = decide later`,
  ].join("\n");
}

/** Parses what the person typed, such as "y" or "n too risky". Returns undefined for "decide later". */
function parseAnswer(line: string, approval: Approval): Answer | undefined {
  const [, reason] = /^no?\b[\s,:]*(.*)/i.exec(line) ?? [];
  if (reason !== undefined) return { deny: reason };
  const word = line.toLowerCase().replace(/^yes$/, "y");
  const scope = scopesOf(approval).find((candidate) => word === candidate || word === KEYS[candidate]);
  return scope && { approve: scope };
}

/**
 * Shows each approval request at the terminal and records the answer. Returns whether any request was decided. `where`
 * says how the decision was made, for example "toolcrib approve at a terminal".
 */
export async function askAtTerminal(decisions: Decisions, approvals: Approval[], where: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr, prompt: "Approve? [y/N] " });
  const lines = terminal[Symbol.asyncIterator]();
  let isAnyDecided = false;
  try {
    for (const approval of approvals) {
      warn(describe(approval));
      terminal.prompt();
      const { value, done } = await lines.next();
      if (done) break;
      const answer = parseAnswer(value.trim(), approval);
      if (answer) await decisions.decide(approval.id, answer, where);
      warn(answer ? ("approve" in answer ? "Approved." : "Denied.") : "It still waits.");
      isAnyDecided ||= answer !== undefined;
    }
  } finally {
    terminal.close();
  }
  return isAnyDecided;
}
