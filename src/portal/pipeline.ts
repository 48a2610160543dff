// Every call takes the same four steps, and each step returns data for the next. `runSteps` shows them in order.
//
//   1. resolve  Find the checkout and the tool, and validate the input.      Sent     -> Resolved
//   2. decide   Ask policy whether to allow, deny, or ask a person.          Resolved -> Decided
//   3. execute  Refuse, preview or ask, or make a checkpoint and run it.    Decided  -> Result
//   4. record   Cut the result to size, and write the trace.                 Result   -> Envelope

import { type Envelope, failure, NeedsApproval, type Result, running } from "../base/envelope.js";
import { toToolError } from "../base/errors.js";
import type { JsonObject } from "../base/formats/json.js";
import { SETTINGS, type Settings } from "../base/settings/schema.js";
import { onAbort } from "../base/waiting.js";
import { HOSTS } from "../hosts/hosts.js";
import { secretsForFiles } from "../policy/secrets/unmask.js";
import type { InnerResult } from "../tools/tool-context.js";
import { Call } from "./call.js";
import { decideCall } from "./decide.js";
import { execute } from "./execute/execute.js";
import type { InFlight } from "./in-flight.js";
import { answerIfSlow, reportProgress } from "./progress.js";
import { awaitedTask, hasMessages, withMessages } from "./record/messages.js";
import { StoredOutcome } from "./record/outcome.js";
import { record } from "./record/record.js";
import { CallTrace } from "./record/trace.js";
import { ReplyDeadline } from "./reply-deadline.js";
import { asSent, type Sent } from "./resolve/request.js";
import { resolveCall } from "./resolve/resolve.js";
import { maskResult } from "./results/masking.js";
import { environmentSecrets } from "./services/context.js";
import type { Services } from "./services/services.js";
import type { StrayEdits } from "./services/stray-edits.js";
import { withTimeout } from "./timeout.js";

/** How long the caller's host is known to wait for a call. Undefined for any other, and if the settings name a time. */
function longWaitMs(caller: string, { limits }: Settings): number | undefined {
  const seconds = HOSTS.find(({ mcp }) => mcp && caller === `mcp:${mcp.client}`)?.mcp?.waitSeconds;
  return seconds && limits.running_after_seconds === SETTINGS.limits.running_after_seconds.default
    ? seconds * 1000
    : undefined;
}

/** An error in steps 1 to 3 becomes the call's result, so every call is recorded. */
async function runSteps(flight: InFlight, sent: Sent, stopSlowAnswer: () => Promise<void>): Promise<Envelope> {
  const { services, call, trace, outcome } = flight;
  let strayEdits: ReturnType<StrayEdits> | undefined;
  let result: Result;
  let isVerbatim = false;
  let showsFiles = false;
  try {
    // 1. Resolve.
    const resolved = await resolveCall(flight, sent);
    const { request, traits, task, context } = resolved;
    if (traits.waitsLong && !task) trace.note({ task: await awaitedTask(flight, request.input) });
    trace.startIfSlow();
    if (traits.waitsLong)
      flight.deadline?.waitLong(longWaitMs(call.origin.caller, context.settings), () => hasMessages(flight));
    strayEdits = task && services.strayEdits(context.taskServices, task);
    const limits = { timeout: request.timeout ?? request.entry.timeout, requestId: request.requestId };
    result = await withTimeout(flight, limits, async (): Promise<Result> => {
      // A repeated requestId gets the earlier call's answer. Nothing runs, so it needs no second approval.
      const earlier = request.requestId && !request.dryRun && (await outcome.findEarlier(resolved));
      if (earlier) return { status: "ok", data: await outcome.waitFor(earlier) };

      // 2. Decide.
      const decided = await decideCall(flight, resolved);

      // 3. Execute.
      showsFiles = traits.showsFiles;
      isVerbatim = traits.verbatim || (showsFiles && decided.verdict.touchesSecrets === true);
      return execute(flight, resolved, decided);
    });
  } catch (error) {
    result =
      error instanceof NeedsApproval
        ? { status: "approval_required", data: error.request }
        : failure(toToolError(error));
  }
  const warning = [...flight.output.warnings, (await strayEdits)?.() ?? ""].join(" ").trim();
  await stopSlowAnswer();

  // 4. Record.
  const secrets = showsFiles ? secretsForFiles(call.secrets.values) : call.secrets.values;
  return record(
    flight,
    isVerbatim && result.status === "ok" ? result : maskResult(result, trace.facts.tool, secrets),
    warning,
  );
}

interface RunOptions {
  /** The trace of the outer call, if this call is made by another tool such as `batch`. */
  parent?: CallTrace;
  /** Receives a `running` envelope if the call takes longer than its caller can wait. The call itself continues. */
  answerEarly?(envelope: Envelope): void;
}

/** Sets up a call's trace, cancellation and progress reports, and runs the steps. A failed call resolves too. */
export async function runCall(services: Services, call: Call, raw: unknown, { parent, answerEarly }: RunOptions) {
  const { origin, traceId } = call;
  const stopListening = onAbort(origin.signal, () => call.cancel(parent && "The call that made it was stopped."));
  const sent = asSent(raw);
  let stopReporting: (() => void) | undefined;
  services.calls.set(traceId, call);
  services.cache.invalidate();
  try {
    const loaded = await services.settings();
    const { limits } = loaded.settings;
    call.secrets.add(environmentSecrets(services, loaded.settings));
    const deadline = origin.answersEarly ? new ReplyDeadline(limits.running_after_seconds * 1000) : undefined;
    const tracer = services.telemetry && (await services.telemetry.tracer());
    const flight: InFlight = {
      services,
      call,
      trace: new CallTrace(services.store, call, sent, tracer, parent),
      outcome: new StoredOutcome(services, call, deadline),
      deadline,
      output: { stderr: "", warnings: [], attachments: [], droppedBytes: 0, droppedInside: new Map() },
      maxBytes: origin.uncut ? Number.POSITIVE_INFINITY : limits.result_bytes,
      inner: (request) => runInner(flight, { taskSession: sent.fields?.taskSession, ...request }),
    };
    stopReporting = reportProgress(flight);
    let isAnswered = false;
    const stopSlowAnswer = answerIfSlow(flight, async () => {
      // The caller's request ends with this answer, so its signal and progress reports no longer apply to the call.
      stopListening();
      stopReporting?.();
      isAnswered = true;
      answerEarly?.(await withMessages(flight, running(traceId, call.elapsedMs, call.progress)));
    });
    const envelope = await runSteps(flight, sent, stopSlowAnswer);
    return {
      envelope: isAnswered || !flight.trace.facts.task ? envelope : await withMessages(flight, envelope),
      flight,
      loaded,
    };
  } finally {
    services.calls.delete(traceId);
    stopListening();
    stopReporting?.();
  }
}

/** Runs a call that a tool such as `batch` makes. It takes all four steps, and is traced as a child of `outer`. */
async function runInner(outer: InFlight, request: JsonObject): Promise<InnerResult> {
  const { caller, entered, isLastCall } = outer.call.origin;
  const call = new Call({ caller, entered, isLastCall, uncut: true, signal: outer.call.signal }, outer.call);
  const { envelope, flight } = await runCall(outer.services, call, request, { parent: outer.trace });
  const { tool, effect, mayHaveChanged } = flight.trace.facts;
  // The outer call's result may quote this one's, so it must mask the same secrets.
  outer.call.secrets.add(call.secrets.values);
  outer.output.droppedInside.set(call.traceId, flight.output.droppedBytes);
  return {
    envelope,
    call: { tool, status: envelope.status, traceId: call.traceId, ...(mayHaveChanged && effect && { effect }) },
  };
}
