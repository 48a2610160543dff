import * as z from "zod";
import { ToolError } from "../../../base/errors.js";
import { quoted } from "../../../base/terminal-text.js";
import { scopesOf } from "../../../portal/approvals/answers.js";
import type { Portal } from "../../../portal/portal.js";
import { notFound, parseInput } from "./reply.js";
import type { ApprovalDetail } from "./wire.js";

const ANSWER = z.union(
  [z.strictObject({ approve: z.enum(["once", "task", "always"]) }), z.strictObject({ deny: z.string() })],
  'Send {"approve": "once" | "task" | "always"} or {"deny": "the reason"}',
);

export async function readRequest({ store }: Portal, id: string): Promise<ApprovalDetail> {
  const approval = await store.approvals.get(id);
  if (!approval) throw notFound("request");
  const { fingerprint: _fingerprint, scope: _scope, standing, status, ...rest } = approval;
  const canExpire = status === "pending" || status === "approved";
  return {
    ...rest,
    // Remove the "│ " margin that `quoted` adds for terminals. The page draws its own frame around the preview.
    preview: quoted(approval.preview).replace(/^│ /gm, ""),
    state: canExpire && approval.expiresAt <= Date.now() ? "expired" : status,
    scopes: scopesOf(approval),
    covers: standing?.covers ?? [],
  };
}

/** Records a decision made in the console. `by` is the name of the approver's token, if it has a name. */
export async function answerRequest(portal: Portal, id: string, body: unknown, by: string | undefined) {
  const answer = parseInput(ANSWER, body);
  await portal.store.hold("deciding", async () => {
    const { status, decidedBy } = await portal.decisions.open(id);
    // Someone else has answered since the page showed the request as pending. Do not overrule them by accident.
    if (status !== "pending")
      throw new ToolError("CONFLICT", `${decidedBy} has already ${status} this request.`, {
        next: `To overrule that, run toolcrib ${status === "denied" ? "approve" : "deny"} ${id}.`,
      });
    await portal.decisions.decide(id, answer, "the console", by);
  });
  return readRequest(portal, id);
}
