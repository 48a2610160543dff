import { spawn } from "node:child_process";
import { type ApprovalRequest, howToApprove } from "../../base/envelope.js";
import type { JsonObject } from "../../base/formats/json.js";
import { canonicalJson } from "../../base/formats/json.js";
import { newId, sha256 } from "../../base/hash.js";
import { childEnvironment } from "../../base/process/environment.js";
import { inShell } from "../../base/process/process.js";
import { byteLength, clip, MIB, printable } from "../../base/text.js";
import type { Verdict } from "../../policy/decide.js";
import { describeRulings } from "../../policy/ruling.js";
import { maskBroadly, maskPreview } from "../../policy/secrets/secrets.js";
import type { Approval } from "../../store/records.js";
import type { CheckoutContext } from "../../tools/tool-context.js";
import { headAndTail } from "../results/fit.js";
import { saveGrant } from "./answers.js";
import type { PreviewAndState } from "./git-preview.js";

const MAX_PREVIEW_BYTES = MIB;

/** Runs the user's `[approvals] notify` command. Details go in variables, so the shell cannot run them as code. */
function notify({ id, tool, reason }: Approval, { settings, mainCheckout }: CheckoutContext): void {
  if (!settings.approvals.notify) return;
  const [program = "", ...args] = inShell(settings.approvals.notify, mainCheckout);
  const env = childEnvironment({
    TOOLCRIB_APPROVAL_ID: id,
    TOOLCRIB_APPROVAL_TOOL: tool,
    TOOLCRIB_APPROVAL_REASON: printable(reason),
  });
  spawn(program, args, { cwd: mainCheckout, env, stdio: "ignore", detached: true })
    .on("error", (error) => process.emitWarning(`[approvals] notify did not start: ${error.message}`))
    .unref();
}

/**
 * Finds or creates the approval request for exactly this call: the same tool, input, checkout, task, reasons for
 * asking, and previewed state. If a person has approved it, the approval is used up and the call may run.
 */
export async function findOrRequestApproval(
  caller: string,
  {
    request: { entry, input },
    context,
  }: { request: { entry: { name: string; binding: unknown }; input: JsonObject }; context: CheckoutContext },
  verdict: Verdict,
  preview: PreviewAndState,
): Promise<Approval> {
  const secrets = context.secrets();
  const { store, settings, root, task } = context;
  const asked = verdict.rulings.filter(({ decision }) => decision === "ask");
  const keys = [...new Set(asked.map(({ key }) => key))];
  const shown = maskPreview(preview.text, secrets);
  const request = {
    fingerprint: sha256(canonicalJson([entry.name, entry.binding, input, root, task, keys, preview])),
    tool: entry.name,
    effect: verdict.effect,
    task,
    root,
    caller,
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
  };
  for (;;) {
    const createdAt = Date.now();
    const { approval, created } = await store.approvals.open({
      ...request,
      id: newId("apr"),
      createdAt,
      expiresAt: createdAt + settings.approvals.expire_minutes * 60_000,
    });
    if (created) notify(approval, context);
    if (approval.status === "denied" || approval.status === "pending") return approval;
    // If two calls race for one approval, the loser asks again.
    if (!(await store.approvals.use(approval.id))) continue;
    saveGrant(context.taskServices.repository, approval);
    return approval;
  }
}

/** The `data` of an `approval_required` envelope, with a link to the console if one is running. */
export async function toApprovalRequest(
  { id, effect, reason, preview }: Approval,
  { store }: CheckoutContext,
): Promise<ApprovalRequest> {
  const address = await store.consoles.find();
  const url = address && `${address}/#/approvals/${id}`;
  const next = `Nothing has run. ${howToApprove({ approvalId: id, url })} Then repeat this call.`;
  return { approvalId: id, effect, reason, preview, ...(url && { url }), next };
}
