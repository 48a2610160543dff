// The path of every call: resolve, decide, execute, record.

import type { Envelope, Result } from "../base/envelope.js";
import { failure, NeedsApproval, running } from "../base/envelope.js";
import { messageOf, ToolError, toToolError } from "../base/errors.js";
import { extend } from "../base/extend.js";
import type { JsonObject } from "../base/formats/json.js";
import { onAbort, within } from "../base/waiting.js";
import { DEFAULT_TIMEOUT_SECONDS, LONGEST_TIMEOUT_SECONDS } from "../catalog/entry.js";
import { decide } from "../policy/decide.js";
import { findTool } from "../sources/find-tool.js";
import type { InnerResult } from "../tools/context.js";
import { Call } from "./call.js";
import { execute } from "./execute/execute.js";
import type { InFlight } from "./execute/in-flight.js";
import { spillOf } from "./execute/in-flight.js";
import { withTimeout } from "./execute/timeout.js";
import { reportProgress } from "./progress.js";
import { KeptOutcome } from "./record/outcome.js";
import { CallTrace } from "./record/trace.js";
import { actionOf, situationOf } from "./resolve/action.js";
import type { Sent } from "./resolve/request.js";
import { asSent, parseRequest } from "./resolve/request.js";
import type { Resolved } from "./resolve/resolve.js";
import { resolve } from "./resolve/resolve.js";
import { bound } from "./results/bound.js";
import { masked } from "./results/masking.js";
import { environmentSecrets, openContext } from "./services/context.js";
import type { Services } from "./services/services.js";
import type { StrayEdits } from "./services/stray-edits.js";

/** A store from a newer release stops every call. One that is only out of order stops changes, when they are recorded. */
async function checkStore({ store }: Services): Promise<void> {
  await store.ready().catch((error: unknown) => {
    if (toToolError(error).code === "CONFIG_ERROR") throw error;
  });
}

/** Finds the call's checkout and its tool, and tells the trace as soon as each is known. */
async function resolveCall(flight: InFlight, sent: Sent): Promise<Resolved> {
  const { services, call, trace, output } = flight;
  const { signal, secrets, origin } = call;
  await checkStore(services);
  const log = (text: string) => {
    output.stderr += text;
  };
  const listener = { signal, secrets, progress: call.reportProgress, log, waitsForServers: origin.isLast };
  const opened = await openContext(services, sent.fields?.taskSession, listener);
  trace.note({ task: opened.context.task });

  // If the name may belong to an MCP server that has not listed its tools, that server is started within the call's time.
  const given = Number(sent.fields?.timeout);
  const timeout = given > 0 ? Math.min(given, LONGEST_TIMEOUT_SECONDS) : DEFAULT_TIMEOUT_SECONDS;
  const startServer = (name: string) =>
    withTimeout(flight, { timeout }, () => services.servers.refresh(name, opened.context));
  const request = await parseRequest(sent, (name) => findTool(services, name, startServer, { toCall: true }));
  trace.note({
    tool: request.entry.name,
    input: request.input,
    effect: request.entry.effect,
    dryRun: request.dryRun ?? false,
  });
  return resolve(services, opened, request, origin.entered);
}

async function decideAndExecute(flight: InFlight, resolved: Resolved): Promise<Result> {
  const { services, trace, outcome } = flight;
  const { request, context, invocation } = resolved;
  // A repeat runs nothing, so it needs no second approval.
  const earlier = request.requestId && !request.dryRun && (await outcome.findEarlier(resolved));
  if (earlier) return { status: "ok", data: await outcome.waitFor(earlier) };

  const lack = await context.lacks(request.entry);
  if (lack) throw new ToolError("UNAVAILABLE", `${request.entry.name} is unavailable: ${lack.message}.`, lack);
  let action = await actionOf(resolved);
  let verdict = await decide(action, situationOf(services, resolved));
  // Getting ready may show that the tool is not what was recorded, as when an MCP server has redefined it.
  if (verdict.decision !== "deny" && !request.dryRun && (await invocation.prepare?.(context))) {
    action = await actionOf(resolved);
    verdict = await decide(action, situationOf(services, resolved));
  }
  trace.note({ effect: verdict.effect, allowedBy: verdict.grants });
  return execute(flight, resolved, action, verdict);
}

/** The result of a call, masked, and the warning that goes with it. It never throws. */
async function perform(flight: InFlight, sent: Sent, parent: CallTrace | undefined) {
  const { services, call, trace } = flight;
  let strayEdits: ReturnType<StrayEdits> | undefined;
  let result: Result;
  let isVerbatim = false;
  try {
    const resolved = await resolveCall(flight, sent);
    const { request, traits, task, context } = resolved;
    call.origin.onResolved?.(traits);
    if (parent && traits.makesCalls)
      throw new ToolError("VALIDATION_ERROR", `${request.entry.name} cannot run inside ${parent.facts.tool}.`, {
        next: "Make its calls directly.",
      });
    strayEdits = task && services.strayEdits(context.taskServices, task);
    const limits = { timeout: request.timeout ?? request.entry.timeout, requestId: request.requestId };
    result = await withTimeout(flight, limits, () => decideAndExecute(flight, resolved));
    isVerbatim = traits.verbatim && result.status === "ok";
  } catch (error) {
    result =
      error instanceof NeedsApproval
        ? { status: "approval_required", data: error.request }
        : failure(toToolError(error));
  }
  const warning = (await strayEdits)?.();
  return { result: isVerbatim ? result : masked(result, trace.facts.tool, call.secrets.values), warning };
}

function toEnvelope({ call, trace, output }: InFlight, result: Result, warning: string | undefined): Envelope {
  const { traceId, elapsedMs: durationMs } = call;
  const stderr = call.secrets.mask(output.stderr);
  const envelope: Envelope = extend(result, { stderr, durationMs, traceId, apiVersion: "1" as const });
  if (trace.facts.task) envelope.taskSession = trace.facts.task;
  if (warning) envelope.warning = warning;
  if (output.attachments.length > 0) envelope.attachments = output.attachments;
  return envelope;
}

/** The last step. The work is done by now, so a fault here must not turn its answer into a failure. */
async function record({ call, trace, outcome }: InFlight, envelope: Envelope): Promise<void> {
  await outcome
    .settle(envelope)
    .finally(() => trace.end(envelope, outcome.awaited?.traceId))
    .catch((error: unknown) =>
      process.emitWarning(`The end of call ${call.traceId} is not recorded yet: ${messageOf(error)}`),
    );
}

async function runInner(outer: InFlight, request: JsonObject): Promise<InnerResult> {
  const { caller, entered, isLast } = outer.call.origin;
  const call = new Call({ caller, entered, isLast, whole: true, signal: outer.call.signal });
  const { envelope, flight } = await runCall(outer.services, call, request, { parent: outer.trace });
  const { tool, effect, mayHaveChanged } = flight.trace.facts;
  // The outer result may repeat what this one had to hide.
  outer.call.secrets.add(call.secrets.values);
  outer.output.droppedInside.set(call.traceId, flight.output.droppedBytes);
  return {
    envelope,
    call: { tool, status: envelope.status, traceId: call.traceId, ...(mayHaveChanged && effect && { effect }) },
  };
}

interface RunOptions {
  /** The trace of the call that makes this one. */
  parent?: CallTrace;
  /** Is given the `running` envelope, if the caller is impatient and the call takes too long. The call goes on. */
  answerEarly?(envelope: Envelope): void;
}

/** Takes one call through every step. A failure of the call is an envelope too. */
export async function runCall(services: Services, call: Call, raw: unknown, { parent, answerEarly }: RunOptions) {
  const { origin, traceId } = call;
  const stopListening = onAbort(origin.signal, () => call.cancel(parent && "The call that made it was stopped."));
  const sent = asSent(raw);
  let stopReporting: (() => void) | undefined;
  services.calls.set(traceId, call);
  services.cache.renew();
  try {
    const loaded = await services.settings();
    const { limits } = loaded.settings;
    call.secrets.add(environmentSecrets(services, loaded.settings));
    const replyWithinMs = origin.impatient ? limits.running_after_seconds * 1000 : undefined;
    const tracer = services.telemetry && (await services.telemetry.tracer());
    const flight: InFlight = {
      services,
      call,
      trace: new CallTrace(services.store, call, sent, tracer, parent),
      outcome: new KeptOutcome(services, call, replyWithinMs),
      output: { stderr: "", attachments: [], droppedBytes: 0, droppedInside: new Map() },
      inner: (request) => runInner(flight, { taskSession: sent.fields?.taskSession, ...request }),
    };
    const { trace, outcome, output } = flight;
    stopReporting = origin.onProgress && reportProgress(call, () => trace.facts.tool, origin.onProgress);

    const performing = perform(flight, sent, parent);
    const isLate = replyWithinMs !== undefined && !(await within(performing, replyWithinMs));
    // A call that waits for another one answers in time by itself.
    if (isLate && !outcome.awaited && (await outcome.keep(trace))) {
      // The caller's request ends with this answer, so its signal and its progress no longer belong to this call.
      stopListening();
      stopReporting?.();
      answerEarly?.(running(traceId, call.elapsedMs, call.progress));
    }
    const { result, warning } = await performing;

    const maxBytes = origin.whole ? Number.POSITIVE_INFINITY : limits.result_bytes;
    const envelope =
      outcome.awaited?.envelope ??
      (await bound(toEnvelope(flight, result, warning), maxBytes, spillOf(flight), output.droppedBytes));
    await record(flight, envelope);
    return { envelope, flight, loaded };
  } finally {
    services.calls.delete(traceId);
    stopListening();
    stopReporting?.();
  }
}
