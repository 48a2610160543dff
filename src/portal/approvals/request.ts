import { type ApprovalRequest, howToApprove } from "../../base/envelope.js";
import { ToolError } from "../../base/errors.js";
import type { JsonObject } from "../../base/formats/json.js";
import { canonicalJson } from "../../base/formats/json.js";
import { newId, sha256 } from "../../base/hash.js";
import { byteLength, clip, MIB } from "../../base/text.js";
import { subjectOf } from "../../policy/denial.js";
import { describeRulings } from "../../policy/ruling.js";
import { containsSecret, maskBroadly, maskPreview } from "../../policy/secrets/secrets.js";
import type { Approval } from "../../store/approval-records.js";
import { needOfApproval } from "../../tasks/status/needs.js";
import { notify } from "../../tasks/status/notify.js";
import type { Shown } from "../../tools/define.js";
import type { CheckoutContext } from "../../tools/tool-context.js";
import type { Origin } from "../call.js";
import type { Decided } from "../decide.js";
import { headAndTail } from "../results/fit.js";
import { dropCovered, saveGrant } from "./answers.js";
import type { PreviewAndState } from "./git-preview.js";
import { titleOf } from "./wording.js";

const MAX_PREVIEW_BYTES = MIB;

/** The call that needs a person's approval, and who makes it. */
interface Asking {
  origin: Pick<Origin, "caller" | "runsOnApproval" | "approved">;
  request: { entry: { name: string; binding?: unknown }; input: JsonObject };
  context: CheckoutContext;
}

/** Throws unless a call that a yes has started is still what the person saw. A delivery's commits are fixed by its tool. */
function requireUnchanged({ fingerprint, details }: Approval, now: Pick<Approval, "fingerprint" | "details">): void {
  if (
    fingerprint === now.fingerprint ||
    (details.delivery && now.details.keys?.every((key) => details.keys?.includes(key)))
  )
    return;
  throw new ToolError("CONFLICT", "Nothing has run, because things have changed since this was approved.", {
    next: "Ask for it again.",
  });
}

/**
 * Finds or creates the approval request for exactly this call: the same tool, input, checkout, task, reasons for
 * asking, and previewed state. If the status is "approved", the approval has been used up and the call may run.
 */
export async function findOrRequestApproval(
  { origin, request: { entry, input }, context }: Asking,
  { action, verdict }: Decided,
  preview: PreviewAndState & Shown,
): Promise<Approval> {
  const secrets = context.secrets();
  const { store, settings, root, task, taskServices } = context;
  const asked = verdict.rulings.filter(({ decision }) => decision === "ask");
  const keys = [...new Set(asked.map(({ key }) => key))];
  const shown = maskPreview(preview.text, secrets);
  const title = preview.title ?? titleOf(action, asked, preview.about);
  const runsOnApproval = (origin.runsOnApproval || action.traits.runsOnApproval) && !containsSecret(input, secrets);
  const request = {
    fingerprint: sha256(
      canonicalJson([entry.name, entry.binding, input, root, task, keys, { text: preview.text, state: preview.state }]),
    ),
    subject: subjectOf(action),
    title: clip(maskBroadly(title, "", secrets).replace(/\s+/g, " "), 300),
    tool: entry.name,
    effect: verdict.effect,
    task,
    root,
    caller: origin.caller,
    reason: clip(maskBroadly(describeRulings(asked), "", secrets), 1500),
    preview:
      byteLength(shown) > MAX_PREVIEW_BYTES
        ? headAndTail(shown, MAX_PREVIEW_BYTES, () => "[The middle is too long to show.]")
        : shown,
    standing: verdict.isGrantable
      ? {
          keys: keys.map(sha256),
          covers: keys.map((key) => clip(maskBroadly(key, "", secrets), 300)),
          lasts: keys.map((key) => asked.find((ruling) => ruling.key === key)?.lasts ?? null),
        }
      : null,
    details: { keys: keys.map(sha256), delivery: preview.delivery, input: runsOnApproval ? input : undefined },
  };
  if (origin.approved) {
    requireUnchanged(origin.approved, request);
    return { ...origin.approved, status: "approved" };
  }
  for (;;) {
    const createdAt = Date.now();
    // A person may change their mind about what they have denied.
    const { approval, created } = await store.approvals.open(
      {
        ...request,
        id: newId("apr"),
        createdAt,
        expiresAt: createdAt + settings.approvals.expire_minutes * 60_000,
      },
      { despiteDenial: context.isPerson },
    );
    if (created && !context.isPerson)
      notify(taskServices, { ...needOfApproval(approval), task, tool: approval.tool, reason: approval.reason });
    if (approval.status !== "approved") return approval;
    // If two calls race for one approval, the loser asks again.
    if (!(await store.approvals.use(approval.id))) continue;
    if (saveGrant(taskServices.repository, approval)) await dropCovered(taskServices);
    return approval;
  }
}

/** The `data` of an `approval_required` envelope, with a link to the console if one is running. */
export async function toApprovalRequest(
  { id, title, effect, reason, preview, details }: Approval,
  { store }: CheckoutContext,
): Promise<ApprovalRequest> {
  const address = await store.consoles.find();
  const url = address && `${address}/#/approvals/${id}`;
  const then = details.input
    ? "A yes carries it out, even if you have ended your turn. Repeating this call then gives the result."
    : "Then repeat this call.";
  const next = `Nothing has run. ${howToApprove({ approvalId: id, url })} ${then}`;
  return { approvalId: id, title, effect, reason, preview, ...(url && { url }), next };
}
