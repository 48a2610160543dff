import type { Preview, Result } from "../../base/envelope.js";
import { extend } from "../../base/extend.js";
import { refusalOf } from "../../policy/decide.js";
import { denialError } from "../../policy/denial.js";
import type { RunContext } from "../../sources/source.js";
import type { BuiltinContext, CheckoutContext } from "../../tools/tool-context.js";
import { buildPreview } from "../approvals/preview.js";
import { findOrRequestApproval, toApprovalRequest } from "../approvals/request.js";
import type { Decided } from "../decide.js";
import { type InFlight, spillOf } from "../in-flight.js";
import type { Resolved } from "../resolve/resolve.js";
import { withCheckpoints } from "./checkpointed.js";
import { CallSandbox } from "./sandbox-access.js";

/** The context that a tool runs with: its checkout's context, plus the functions that belong to this one call. */
function runContext(
  flight: InFlight,
  { context, traits }: Resolved,
  { action: { requested }, verdict: { effect } }: Decided,
  sandbox?: CallSandbox,
  approvedBy: string | null = null,
): RunContext {
  const { services, call, trace, outcome, output } = flight;
  const { caller, entered, uncut, isLastCall } = call.origin;
  const own: Omit<BuiltinContext, keyof CheckoutContext> & Pick<CheckoutContext, "taskServices"> = {
    traceId: call.traceId,
    caller: { name: caller, session: isLastCall ? undefined : entered },
    approvedBy,
    effect,
    requested,
    launch: sandbox?.launch,
    taskServices: sandbox
      ? extend(context.taskServices, {
          sandbox,
          call: { tool: trace.facts.tool, traceId: call.traceId },
        })
      : context.taskServices,
    pauseTimeout: () => call.pauseTimeout(),
    traceContext: () => trace.spanContext(),
    enter(task) {
      entered.add(task);
      trace.note({ task });
    },
    leave: (task) => void entered.delete(task),
    attach: (attachment) => void output.attachments.push(attachment),
    dropped(bytes) {
      output.droppedBytes += bytes;
    },
    calls: {
      inner: (request) =>
        traits.makesCalls ? flight.inner(request) : Promise.reject(new Error("This tool lacks the trait makesCalls.")),
      async share(envelopes, beside) {
        if (uncut) return envelopes;
        const { share } = await import("../results/share.js");
        const maxBytes = context.settings.limits.result_bytes;
        return share(envelopes, maxBytes, spillOf(flight), { beside, dropped: output.droppedInside });
      },
      waitFor: (traceId) => outcome.waitFor(traceId),
      cancel(traceId) {
        services.calls.get(traceId)?.cancel();
        return services.calls.has(traceId);
      },
    },
  };
  return extend(context, own);
}

/** Step 3 of a call: acts on the verdict. It refuses the call, previews it, asks a person, or runs the tool. */
export async function execute(flight: InFlight, resolved: Resolved, decided: Decided): Promise<Result> {
  const { action, verdict } = decided;
  const { services, call, trace, outcome } = flight;
  const { request, invocation, context, traits } = resolved;
  const { decision, effect } = verdict;
  if (decision === "deny") throw refusalOf(verdict);

  let approvedBy = verdict.grants.length > 0 ? "a standing grant" : (call.origin.approved?.decidedBy ?? null);
  if (decision === "ask" || request.dryRun) {
    const toolPreview = () => invocation.preview(runContext(flight, resolved, decided));
    const preview = await buildPreview(action, verdict, toolPreview, context.signal);
    if (request.dryRun)
      return { status: "ok", data: { dryRun: true, effect, decision, preview: preview.text } satisfies Preview };
    const approval = await findOrRequestApproval({ origin: call.origin, request, context }, decided, preview);
    trace.note({ allowedBy: [approval.id] });
    if (approval.status === "denied") throw denialError(approval);
    if (approval.status !== "approved")
      return { status: "approval_required", data: await toApprovalRequest(approval, context) };
    approvedBy = approval.decidedBy;
  }

  // A concurrent call with the same requestId may have claimed it first. If so, return that call's answer.
  const winner = request.requestId && (await outcome.claim(resolved));
  if (winner) return { status: "ok", data: await outcome.waitFor(winner) };
  // A call that changes something must be traced before it runs, so a store fault stops it here.
  if (effect !== "read") await trace.start();
  else if (traits.makesCalls) await trace.tryToStart();
  trace.note({ mayHaveChanged: effect !== "read" });
  const sandbox = new CallSandbox(services, context, decided, call.traceId, request.entry.needs?.env);
  const run = () => invocation.run(runContext(flight, resolved, decided, sandbox, approvedBy));
  const { runs } = action.footprint;
  const mayBeConfined = verdict.confinement || runs === "hooks" || (runs === "own" && services.servers.hasConfined);
  const watched = mayBeConfined
    ? async () => (await import("./sandbox-outcome.js")).watchSandbox(flight, context, decided, sandbox, run)
    : run;
  const data = await (effect === "read" ? watched() : withCheckpoints(flight, context, decided, watched));
  return { status: "ok", data: data ?? {} };
}
