import { readFileSync } from "node:fs";
import { howToApprove } from "../../base/envelope.js";
import { diffOf } from "../../base/files/editing/preview.js";
import { entryAt, relativePath } from "../../base/files/paths.js";
import { decodeText } from "../../base/files/text-file.js";
import { clip, MIB } from "../../base/text.js";
import type { Opinion } from "../../hosts/tool-hooks.js";
import type { Action } from "../../policy/action.js";
import type { Verdict } from "../../policy/decide.js";
import { denialError } from "../../policy/denial.js";
import type { SecretValues } from "../../policy/secrets/secret-values.js";
import { buildPreview } from "../../portal/approvals/preview.js";
import { findOrRequestApproval, toApprovalRequest } from "../../portal/approvals/request.js";
import { openPortal, type Portal } from "../../portal/portal.js";
import type { HookEvent, HostCall } from "./event.js";

const MAX_PREVIEW_IN_HOST = 3000;

/** Opens a portal for what a hook cannot do with files alone. */
export async function inPortal<T>({ repository }: HookEvent, action: (portal: Portal) => Promise<T>): Promise<T> {
  const portal = openPortal(repository.root);
  return action(portal).finally(() => portal.close());
}

/** What the call would do, as its twin shows that. The host applies the change, so an edit that does not fit is shown as given. */
function previewOf({ tool, input }: HostCall, { footprint, checkout }: Action): string | undefined {
  if (footprint.command) return `In ${footprint.command.cwd}, run:\n${input.command}`;
  const [path] = footprint.writes ?? [];
  if (tool === "fs.patch" || !path) return input.patch;
  const name = relativePath(checkout.root, path);
  const entry = entryAt(path);
  const before = entry?.isFile() && entry.size < 32 * MIB ? decodeText(readFileSync(path), name)?.text : undefined;
  const { content, old, new: changed = "", all } = input;
  if (content !== undefined) return diffOf(name, before, content);
  if (!old || !before?.includes(old)) return undefined;
  return diffOf(name, before, all ? before.replaceAll(old, () => changed) : before.replace(old, () => changed));
}

/**
 * Puts the call in the queue of approvals, or uses up the yes that it has got there. A host that can ask its user is told to.
 * Any other is told to deny for now, and the model how to go on.
 */
export function askPerson(
  event: HookEvent,
  call: HostCall,
  action: Action,
  verdict: Verdict,
  secrets: SecretValues,
): Promise<Opinion & { approvalId: string }> {
  return inPortal(event, async (portal) => {
    const opened = await portal.context(action.task ? await portal.store.tasks.get(action.task) : undefined);
    const context = { ...opened, root: action.checkout.root, task: action.task };
    secrets.add(context.secrets());
    const preview = await buildPreview(action, verdict, async () => previewOf(call, action), context.signal);
    // The host's arguments may hold more than its twin's, such as several edits. A model words a description anew each time.
    const { description: _description, instruction: _instruction, timeout: _timeout, ...own } = Object(event.args);
    const input = action.footprint.command || call.tool === "fs.patch" ? call.input : own;
    const request = { entry: { name: call.tool }, input };
    const origin = { caller: `host:${event.host.id}` };
    const approval = await findOrRequestApproval({ origin, request, context }, { action, verdict }, preview);
    const { id: approvalId, reason, status } = approval;
    if (status === "denied") throw denialError(approval);
    if (status !== "pending")
      return { approvalId, decision: "allow", reason: `The user has approved this in toolcrib (${approvalId}).` };
    const isOnlySearch = verdict.effect === "read" && /\bgrep\b/.test(call.input.command ?? "");
    const how = `${howToApprove(await toApprovalRequest(approval, context))} Then repeat exactly this call.${isOnlySearch ? " To search without secret files, use rg, or name the kind of source file with --include." : ""}`;
    if (!event.hooks.canAsk || event.runTask || !context.settings.approvals.in_host)
      return {
        approvalId,
        decision: "deny",
        reason: `toolcrib: this needs a person's approval, and has not run. ${reason} ${how}`,
      };
    const shown = clip(approval.preview, MAX_PREVIEW_IN_HOST);
    return {
      approvalId,
      decision: "ask",
      reason: `toolcrib: ${reason}\n\n${shown}\n\nIf nobody can answer here: ${how}`,
    };
  });
}

/** Takes out of the queue the requests that the user has turned down in the host's own prompt. They may be asked for again. */
export function withdraw(event: HookEvent, approvalIds: string[]): Promise<void> {
  return inPortal(event, async ({ store }) => {
    for (const id of approvalIds) await store.approvals.change(id, ["pending"], { expiresAt: Date.now() });
  });
}

/** Records that the user has said yes in the host's own prompt, which shows in that the tool has run. */
export function noteYesInHost(event: HookEvent, approvalId: string): Promise<void> {
  return inPortal(event, async ({ decisions, store }) => {
    await decisions.decide(approvalId, { approve: "once" }, `a prompt in ${event.host.title}`);
    await store.approvals.use(approvalId);
  });
}
