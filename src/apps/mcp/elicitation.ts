import {
  acceptedContent,
  type InputRequiredResult,
  inputRequired,
  type ServerContext,
} from "@modelcontextprotocol/server";
import type { Envelope } from "../../base/envelope.js";
import { randomHex } from "../../base/hash.js";
import { oneLineOf, quoted } from "../../base/terminal-text.js";
import { onAbort, poll } from "../../base/waiting.js";
import type { Answer } from "../../portal/approvals/answers.js";
import { choicesOf } from "../../portal/approvals/wording.js";
import type { Portal } from "../../portal/portal.js";
import type { Approval } from "../../store/approval-records.js";

/** A host's dialog is small. A request with a longer preview must be decided elsewhere, such as at a terminal. */
const MAX_PREVIEW_CHARS = 6000;
const MAX_TRACKED_PROMPTS = 1000;

function question(approval: Approval) {
  const { title, reason, preview } = approval;
  const choices = choicesOf(approval);
  const lines = [
    oneLineOf(title),
    quoted(preview),
    oneLineOf(`Why you are asked: ${reason}`),
    choices.map(({ scope, allows }) => oneLineOf(`${scope}: ${allows}`)).join("\n"),
  ];
  return {
    message: lines.join("\n\n"),
    requestedSchema: {
      type: "object" as const,
      // No default, and "deny" comes first, so that a host that fills in forms automatically does not approve.
      properties: {
        decision: { type: "string" as const, title: "Approve?", enum: ["deny", ...choices.map(({ scope }) => scope)] },
        reason: { type: "string" as const, title: "If you deny it, what should the agent know?" },
      },
      required: ["decision"],
    },
  };
}

function answerIn(content: Record<string, unknown> | undefined, approval: Approval): Answer | undefined {
  if (content?.decision === "deny") return { deny: typeof content.reason === "string" ? content.reason : "" };
  const scope = choicesOf(approval).find((choice) => choice.scope === content?.decision)?.scope;
  return scope && { approve: scope };
}

/** Asks for approval through the host's own dialog (MCP elicitation). An unclear answer leaves the request pending. */
export class Elicitation {
  /** The approval id of each prompt shown so far, keyed by the random token that the host sends back. */
  readonly #shown = new Map<string, string>();

  constructor(private readonly portal: Portal) {}

  async #record(id: string, content: Record<string, unknown> | undefined, caller: string): Promise<void> {
    const { decisions } = this.portal;
    const approval = await decisions.open(id).catch(() => undefined);
    const answer = approval?.status === "pending" && answerIn(content, approval);
    if (answer) await decisions.decide(id, answer, `a prompt in ${caller}`, { isRepeated: true });
  }

  /** Records the answer to an earlier prompt. In the 2026 protocol, the client repeats the call with the answer. */
  async takeAnswer({ mcpReq }: ServerContext, caller: string): Promise<void> {
    const id = this.#shown.get(String(mcpReq.requestState()));
    if (id) await this.#record(id, acceptedContent(mcpReq.inputResponses, "approval"), caller);
  }

  /**
   * Prompts at most once for each approval request. In the 2026 protocol, returns the prompt to send as the call's
   * result. In earlier protocols, waits for the answer and returns "decided" if the call should be repeated.
   */
  async ask(
    envelope: Envelope,
    context: ServerContext,
    caller: string,
  ): Promise<InputRequiredResult | "decided" | undefined> {
    if (envelope.status !== "approval_required" || [...this.#shown.values()].includes(envelope.data.approvalId))
      return undefined;
    const { decisions } = this.portal;
    const approval = await decisions.open(envelope.data.approvalId);
    const { approvals, limits } = await this.portal.settings();
    if (!approvals.in_host || approval.preview.length > MAX_PREVIEW_CHARS) return undefined;
    const token = randomHex();
    if (this.#shown.size >= MAX_TRACKED_PROMPTS) this.#shown.clear();
    this.#shown.set(token, approval.id);
    if (context.mcpReq.envelope)
      return inputRequired({
        inputRequests: { approval: inputRequired.elicit(question(approval)) },
        requestState: token,
      });

    // Before the 2026 protocol, the server sends the prompt and waits. It must stop before the host times out the call.
    const stopWaiting = new AbortController();
    const stopListening = onAbort(context.mcpReq.signal, () => stopWaiting.abort());
    const isDecided = async () =>
      (await decisions.open(approval.id).catch(() => undefined))?.status === "pending" ? undefined : true;
    const answered = context.mcpReq
      .elicitInput(question(approval), { timeout: limits.running_after_seconds * 1000, signal: stopWaiting.signal })
      .then(({ action, content }) => this.#record(approval.id, action === "accept" ? content : undefined, caller));
    await Promise.race([answered, poll(isDecided, stopWaiting.signal, 250)]).catch(() => {});
    stopWaiting.abort();
    stopListening();
    return (await isDecided()) && "decided";
  }
}
