import { spawn } from "node:child_process";
import { howToApprove, type Result } from "../../base/envelope.js";
import { canonicalJson } from "../../base/formats/json.js";
import { newId, sha256 } from "../../base/hash.js";
import { childEnvironment } from "../../base/process/environment.js";
import { inShell } from "../../base/process/process.js";
import { byteLength, clip, MIB, printable } from "../../base/text.js";
import { denial } from "../../policy/denial.js";
import { mayStand } from "../../policy/footprint.js";
import { maskBroadly, maskPreview } from "../../policy/secrets/secrets.js";
import type { Approval } from "../../store/records.js";
import type { BuiltinContext } from "../../tools/context.js";
import type { Call } from "../call.js";
import type { Request } from "../resolve/request.js";
import { headAndTail } from "../results/fit.js";
import { explain, type Verdict } from "../verdict.js";
import { grantFor } from "./decisions.js";
import type { Foreseen } from "./git-preview.js";

const LONGEST_PREVIEW = MIB;

/** The request reaches the user's command in variables alone, so that none of its text can run. */
function notify({ id, tool, reason }: Approval, { settings, mainCheckout }: BuiltinContext): void {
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
 * Uses up the approval of exactly this call, if a person has given one, and otherwise returns the request for it.
 * Exactly means the tool, the input, the checkout, the task, the reasons for asking and the state that was shown.
 */
export async function seekApproval(
  call: Call,
  { entry, input }: Request,
  context: BuiltinContext,
  verdict: Verdict,
  foreseen: Foreseen,
): Promise<Result | undefined> {
  const { store, settings, root, task } = context;
  const asked = verdict.rulings.filter(({ decision }) => decision === "ask");
  const keys = [...new Set(asked.map(({ key }) => key))];
  const shown = maskPreview(foreseen.text, call.secrets);
  const request = {
    fingerprint: sha256(canonicalJson([entry.name, entry.binding, input, root, task, keys, foreseen])),
    tool: entry.name,
    effect: verdict.effect,
    task,
    root,
    caller: call.caller,
    reason: clip(maskBroadly(explain(asked), "", call.secrets), 1500),
    preview:
      byteLength(shown) > LONGEST_PREVIEW
        ? headAndTail(shown, LONGEST_PREVIEW, () => "[The middle is too long to show.]")
        : shown,
    standing:
      verdict.effect === "destructive" || !mayStand(verdict.footprint)
        ? null
        : { keys: keys.map(sha256), covers: keys.map((key) => clip(maskBroadly(key, "", call.secrets), 300)) },
  };
  for (;;) {
    const createdAt = Date.now();
    const { approval, created } = await store.approvals.open({
      ...request,
      id: newId("apr"),
      createdAt,
      expiresAt: createdAt + settings.approvals.expire_minutes * 60_000,
    });
    const { id, status, effect, reason, preview } = approval;
    call.allowedBy = [id];
    if (status === "denied") throw denial(approval);
    if (created) notify(approval, context);
    if (status === "pending") {
      const address = await store.consoles.find();
      const url = address && `${address}/#/approvals/${id}`;
      const next = `Nothing has run. ${howToApprove({ approvalId: id, url })} Then repeat this call.`;
      return {
        status: "approval_required",
        data: { approvalId: id, effect, reason, preview, ...(url && { url }), next },
      };
    }
    // Of two calls that race for one approval, the loser asks anew.
    if (!(await store.approvals.use(id))) continue;
    grantFor(context.workshop.repository, approval);
    return undefined;
  }
}
