import type { Envelope } from "../../base/envelope.js";
import { changedNothing, failure } from "../../base/envelope.js";
import { ToolError } from "../../base/errors.js";
import { startedByPortal } from "../../base/process/ancestry.js";
import type { Origin } from "../../portal/call.js";
import { openPortal, type Portal } from "../../portal/portal.js";
import type { BuiltinName, DataOf, InputOf } from "../../tools/types.js";
import { showWaiting } from "./output.js";

/** Opens a portal for one command. Ctrl-C aborts `signal`; a call cancelled this way still returns and is traced. */
export async function withPortal<T>(
  cwd: string,
  action: (portal: Portal, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const portal = openPortal(cwd);
  const interrupted = new AbortController();
  const interrupt = () => interrupted.abort();
  const signals = ["SIGINT", "SIGTERM", "SIGHUP"];
  for (const signal of signals) process.once(signal, interrupt);
  try {
    return await action(portal, interrupted.signal);
  } finally {
    await portal.close();
    for (const signal of signals) process.off(signal, interrupt);
  }
}

/** Makes one call. If it needs approval and a person is at the terminal, asks them and then repeats the call. */
export function sendCall(
  cwd: string,
  request: object,
  { mayPrompt = true, ...origin }: Partial<Origin> & { mayPrompt?: boolean },
): Promise<Envelope> {
  return withPortal(cwd, async (portal, signal) => {
    const send = () =>
      portal.call(request, { caller: "cli", signal, isLastCall: true, onProgress: showWaiting, ...origin });
    const first = await send();
    if (first.status !== "approval_required" || !changedNothing(first.data)) return first;
    if (!mayPrompt || !process.stdin.isTTY || !process.stderr.isTTY || startedByPortal()) return first;
    const { askAtTerminal } = await import("./prompt.js");
    const approval = await portal.decisions.open(first.data.approvalId);
    // Only the checks of a person's own merge must outlive this terminal.
    const isRepeated = !origin.isPerson || !approval.details.input;
    if (!(await askAtTerminal(portal, [approval], "toolcrib call at a terminal", { isRepeated, signal }))) return first;
    // A person's repeat would only ask them again.
    if (origin.isPerson && (await portal.store.approvals.get(approval.id))?.status === "denied")
      return {
        ...first,
        ...failure(new ToolError("DENIED", "Nothing has run.", { next: "Repeat this to be asked again." })),
      };
    if (isRepeated) return send();
    const { resultOfApprovedCall } = await import("../../tasks/processes/approved-calls.js");
    return { ...first, ...(await resultOfApprovedCall((await portal.context()).taskServices, approval.id, signal)) };
  });
}

/** Calls a built-in tool and returns its data, untruncated. Throws if the call fails or needs approval. */
export async function callTool<Name extends BuiltinName>(
  cwd: string,
  tool: Name,
  input: InputOf<Name>,
  taskSession?: string,
): Promise<DataOf<Name>> {
  const envelope = await sendCall(cwd, { tool, input, taskSession }, { uncut: true, isPerson: !startedByPortal() });
  if (envelope.status === "error")
    throw new ToolError(envelope.error.code, envelope.error.message, {
      next: envelope.error.next,
      data: envelope.data,
    });
  if (envelope.status === "approval_required")
    throw new ToolError("DENIED", envelope.data.reason, {
      next: `Run toolcrib approve ${envelope.data.approvalId}, then repeat this.`,
    });
  // `uncut: true` turns truncation off, so the data has the tool's declared type.
  return envelope.data as DataOf<Name>;
}
