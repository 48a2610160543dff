import * as z from "zod";
import { splitOffText } from "../../../base/envelope.js";
import { ToolError } from "../../../base/errors.js";
import { quoted } from "../../../base/terminal-text.js";
import { choicesOf } from "../../../portal/approvals/wording.js";
import type { Portal } from "../../../portal/portal.js";
import type { Approval } from "../../../store/approval-records.js";
import { wasInterrupted } from "../../../tasks/processes/approved-calls.js";
import { sinceLastSeen } from "../../../tasks/review/ranges.js";
import { gitFactsOf, readRefs } from "../../../tasks/status/git-facts.js";
import { notFound, parseInput } from "./reply.js";
import type { ApprovalDetail } from "./wire.js";

const ANSWER = z.union(
  [z.strictObject({ approve: z.enum(["once", "task", "always"]) }), z.strictObject({ deny: z.string() })],
  'Send {"approve": "once" | "task" | "always"} or {"deny": "the reason"}',
);

/** What a person needs beside a delivery's diff: what was said, what is new, and whether the task has moved on. */
async function reviewOf(portal: Portal, approval: Approval): Promise<ApprovalDetail["review"]> {
  const { store } = portal;
  const { delivery } = approval.details;
  const task = delivery && approval.task ? await store.tasks.get(approval.task) : undefined;
  if (!delivery || !task) return null;
  const { taskServices } = await portal.context();
  const [messages, since, facts] = await Promise.all([
    store.messages.list(task.id),
    sinceLastSeen(taskServices, task.id, { ...delivery, commit: delivery.to }, approval),
    approval.status === "pending" && !task.elsewhere
      ? gitFactsOf(taskServices, task, await readRefs(taskServices, [task]))
      : undefined,
  ]);
  const hasMovedOn = facts !== undefined && (facts.commit !== delivery.to || facts.uncommittedFiles > 0);
  return { ...delivery, task: task.id, messages, since: since ?? null, hasMovedOn };
}

function describeResult(result: Approval["result"]): ApprovalDetail["result"] {
  if (result?.status !== "error") return result && { isOk: true };
  const { text } = splitOffText(result.data);
  return { isOk: false, message: result.error.message, ...(text && { output: text }) };
}

export async function readRequest(portal: Portal, id: string): Promise<ApprovalDetail> {
  const approval = await portal.store.approvals.get(id);
  if (!approval) throw notFound("request");
  const {
    fingerprint: _fingerprint,
    subject: _subject,
    scope: _scope,
    standing: _standing,
    details,
    status,
    ...rest
  } = approval;
  const canExpire = status === "pending" || status === "approved";
  const isInterrupted = wasInterrupted((await portal.context()).taskServices, approval);
  return {
    ...rest,
    // Remove the "│ " margin that `quoted` adds for terminals. The page draws its own frame around the preview.
    preview: quoted(approval.preview).replace(/^│ /gm, ""),
    state: canExpire && approval.expiresAt <= Date.now() ? "expired" : isInterrupted ? "interrupted" : status,
    result: describeResult(approval.result),
    choices: choicesOf(approval),
    review: await reviewOf(portal, approval),
  };
}

/** Records a decision made in the console.  */
export async function answerRequest(portal: Portal, id: string, body: unknown, by: string) {
  const answer = parseInput(ANSWER, body);
  await portal.store.hold("deciding", async () => {
    const { status, decidedBy } = await portal.decisions.open(id);
    // Someone else has answered since the page showed the request as pending. Do not overrule them by accident.
    if (status !== "pending" && status !== "covered")
      throw new ToolError("CONFLICT", `${decidedBy} has already ${status} this request.`, {
        next: `To overrule that, run toolcrib ${status === "denied" ? "approve" : "deny"} ${id}.`,
      });
    await portal.decisions.decide(id, answer, "the console", { by });
  });
  return readRequest(portal, id);
}
