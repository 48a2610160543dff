import { type Envelope, failure, NeedsApproval, type Result } from "../base/envelope.js";
import { messageOf, ToolError, toToolError } from "../base/errors.js";
import type { JsonObject } from "../base/formats/json.js";
import { inheritedEnvironment } from "../base/process/environment.js";
import type { Settings } from "../base/settings/schema.js";
import type { LoadedSettings } from "../base/settings/settings.js";
import { clip } from "../base/text.js";
import { onAbort } from "../base/waiting.js";
import { DEFAULT_TIMEOUT_SECONDS, LONGEST_TIMEOUT_SECONDS } from "../catalog/entry.js";
import { maskBroadly, maskSecrets, secretsIn } from "../policy/secrets/secrets.js";
import { bind } from "../sources/bind.js";
import type { BuiltinContext, InnerResult } from "../tools/context.js";
import { Call } from "./call.js";
import { createContext } from "./context/context.js";
import { runsPrograms, useLoginShell } from "./context/login-shell.js";
import type { Services } from "./context/services.js";
import { runConfined } from "./execute/confined.js";
import { claimRequest, earlierRequest, relay } from "./execute/outcomes.js";
import { gate } from "./gate.js";
import { recordEnd, recordStart, spillOf } from "./record/record.js";
import {
  belongsToCheckout,
  needsWorktree,
  pickCheckout,
  requireNamedTask,
  requireWorktree,
} from "./resolve/checkout.js";
import { findTool, reach } from "./resolve/find-tool.js";
import { asSent, parseRequest } from "./resolve/request.js";
import { bound } from "./results/bound.js";
import { masked } from "./results/masking.js";
import type { CallEnd } from "./telemetry/span.js";
import { MAKE_CALLS } from "./traits.js";
import { judge } from "./verdict.js";

/** How long a stopped tool has to end its processes and hand in what it gathered. */
const STOP_GRACE_MS = 3000;

/** Runs `work` until it ends or its call is stopped. Work that finishes all the same did happen, and says so. */
async function supervised<T>(call: Call, seconds: number, work: () => Promise<T>): Promise<T> {
  const timers = [setTimeout(() => call.timeOut(seconds), seconds * 1000)];
  let stopListening = () => {};
  try {
    call.signal.throwIfAborted();
    return await new Promise<T>((resolve, reject) => {
      stopListening = onAbort(call.signal, () => timers.push(setTimeout(reject, STOP_GRACE_MS)));
      work().then(resolve, reject);
    });
  } catch (error) {
    if (!call.signal.aborted) throw error;
    const { code, message, next } = toToolError(call.signal.reason);
    throw new ToolError(code, message, { next, data: error instanceof ToolError ? error.data : null });
  } finally {
    stopListening();
    for (const timer of timers) clearTimeout(timer);
  }
}

/** A store from a newer release stops every call. One that is only out of order stops changes, when they are recorded. */
async function checkStore({ store }: Services): Promise<void> {
  await store.ready().catch((error: unknown) => {
    if (toToolError(error).code === "CONFIG_ERROR") throw error;
  });
}

function secretsOf({ secrets }: Services, { secrets: { env: names } }: Settings): string[] {
  return [...names.flatMap((name) => inheritedEnvironment()[name] || []), ...secrets];
}

async function taskSecrets({ workshop, place, settings }: BuiltinContext): Promise<string[]> {
  if (!place.id || Object.keys(settings.tasks.env).length === 0) return [];
  const { environmentOf } = await import("../tasks/worktree/workplace.js");
  return secretsIn(await environmentOf(workshop, place), settings.secrets.env);
}

/** Starts a server for a call to a tool that is not known yet, in that call's checkout and within its time. */
async function reachFor(
  services: Services,
  call: Call,
  raw: unknown,
  { settings }: LoadedSettings,
  server: string,
): Promise<void> {
  const { taskSession, timeout } = asSent(raw).fields ?? {};
  const where = await pickCheckout(services, typeof taskSession === "string" ? taskSession : undefined);
  const seconds = Math.min(Number(timeout) > 0 ? Number(timeout) : DEFAULT_TIMEOUT_SECONDS, LONGEST_TIMEOUT_SECONDS);
  await supervised(call, seconds, () => reach(createContext(services, call, { ...where, settings }), server));
}

async function perform(services: Services, call: Call, raw: unknown, loaded: LoadedSettings): Promise<Result> {
  const request = await parseRequest(raw, {
    find: (name) =>
      findTool(services, name, (server) => reachFor(services, call, raw, loaded, server), { toCall: true }),
  });
  const { entry, input, requestId, dryRun = false } = request;
  Object.assign(call, { tool: entry.name, input, effect: entry.effect, dryRun, requestId });
  if (call.parent && MAKE_CALLS.includes(entry.name))
    throw new ToolError("VALIDATION_ERROR", `${entry.name} cannot run inside ${MAKE_CALLS.join(" or ")}.`, {
      next: "Make its calls directly.",
    });
  await checkStore(services);
  const { checkout, task } = await pickCheckout(services, request.taskSession);
  call.task = task?.id ?? null;
  const inCheckout = belongsToCheckout(entry, input);
  if (inCheckout && !request.taskSession) await requireNamedTask(services, call.entered, task);
  if (needsWorktree(entry, input)) requireWorktree(task);
  const context = createContext(services, call, { checkout, task, settings: loaded.settings });
  await useLoginShell(services, loaded.settings, runsPrograms(entry));
  call.hide([...(await taskSecrets(context)), ...secretsOf(services, loaded.settings)]);
  call.strayEdits = task && services.strayEdits(context.workshop, task);

  return supervised(call, request.timeout ?? entry.timeout, async (): Promise<Result> => {
    const ok = (data: unknown): Result => ({ status: "ok", data: data ?? {} });
    // A repeat runs nothing, so it needs no second approval.
    const earlier = requestId && !dryRun && (await earlierRequest(services, call, request, checkout.root));
    if (earlier) return ok(await relay(services, call, earlier));

    const lack = await context.lacks(entry);
    if (lack) throw new ToolError("UNAVAILABLE", `${entry.name} is unavailable: ${lack.message}.`, lack);
    const invocation = await bind(entry, input);
    let verdict = await judge(services, entry, invocation, context, loaded);
    if (verdict.decision !== "deny" && !dryRun && (await invocation.prepare?.(context)))
      verdict = await judge(services, entry, invocation, context, loaded);
    if (inCheckout && !task && verdict.effect !== "read" && loaded.settings.tasks.required) {
      throw new ToolError("TASK_SESSION_REQUIRED", "In this repository every change needs a task.", {
        next: "task.start one, and pass its taskSession beside input.",
      });
    }
    const stopped = await gate(call, request, invocation, context, verdict);
    if (stopped) return stopped;

    const rival = requestId && (await claimRequest(services, call, request, checkout.root));
    if (rival) return ok(await relay(services, call, rival));
    if (call.effect !== "read") await recordStart(services, call);
    const { confinement } = verdict;
    const run = () => invocation.run(context);
    return ok(await (confinement ? runConfined(services, call, context, { ...verdict, confinement }, run) : run()));
  });
}

function wrap(result: Result, call: Call, warning: string | undefined): Envelope {
  const envelope: Envelope = Object.assign({}, masked(result, call), {
    stderr: maskSecrets(call.stderr, call.secrets),
    durationMs: call.elapsedMs,
    traceId: call.traceId,
    apiVersion: "1" as const,
  });
  if (call.task) envelope.taskSession = call.task;
  if (warning) envelope.warning = warning;
  if (call.attachments.length > 0) envelope.attachments = call.attachments;
  return envelope;
}

function endOf(call: Call, envelope: Envelope): CallEnd {
  const safe = (text: string) => clip(maskBroadly(text.slice(0, 1000), "", call.secrets), 200);
  return {
    tool: safe(call.tool),
    effect: call.effect,
    task: call.task,
    caller: safe(call.caller),
    // As in its trace: a wait that ends before the call that it waits for has not failed.
    status: envelope.status === "running" ? "ok" : envelope.status,
    errorCode: envelope.status === "error" ? envelope.error.code : undefined,
    approvalId:
      envelope.status === "approval_required" ? envelope.data.approvalId : call.allowedBy.join(" ") || undefined,
    dryRun: call.dryRun,
    durationMs: call.exactElapsedMs,
  };
}

/** The one path of every call: find, validate, pick the checkout, policy, run, mask, bound, trace. It never throws. */
export async function runCall(services: Services, call: Call, raw: unknown, loaded: LoadedSettings): Promise<Envelope> {
  const { settings } = loaded;
  const sent = asSent(raw);
  Object.assign(call, { tool: sent.tool ?? "", input: sent.input });
  call.hide(secretsOf(services, settings));
  call.inner = (request, signal) =>
    runInner(services, call, { taskSession: sent.fields?.taskSession, ...request }, signal);
  if (services.telemetry) call.span = (await services.telemetry.tracer())?.start(call);
  const result = await perform(services, call, raw, loaded).catch(
    (error: unknown): Result =>
      error instanceof NeedsApproval
        ? { status: "approval_required", data: error.request }
        : failure(toToolError(error)),
  );
  const warn = await call.strayEdits;
  call.ended = true;

  const maxBytes = call.whole ? Number.POSITIVE_INFINITY : settings.limits.result_bytes;
  const envelope =
    call.relay?.envelope ??
    (await bound(wrap(result, call, warn?.()), maxBytes, spillOf(services, call), call.droppedBytes));
  // The work is done, so a fault here must not turn its answer into a failure.
  await recordEnd(services, call, envelope).catch((error: unknown) => {
    process.emitWarning(`The end of call ${call.traceId} is not recorded yet: ${messageOf(error)}`);
  });
  call.span?.end(endOf(call, envelope));
  return envelope;
}

async function runInner(
  services: Services,
  parent: Call,
  request: JsonObject,
  signal = parent.signal,
): Promise<InnerResult> {
  const call = Object.assign(new Call(parent.caller, true), {
    parent: parent.traceId,
    outerSpan: parent.span,
    patienceMs: parent.patienceMs,
    entered: parent.entered,
  });
  const stops = [parent.signal, signal].map((each) =>
    onAbort(each, () => call.cancel("The call that made it was stopped.")),
  );
  services.calls.set(call.traceId, call);
  services.glance.renew();
  try {
    const envelope = await runCall(services, call, request, await services.settings());
    // The outer result may repeat what this one hid.
    parent.hide(call.secrets);
    if (call.droppedBytes > 0)
      parent.droppedWithin = (parent.droppedWithin ?? new Map()).set(call.traceId, call.droppedBytes);
    const effect = call.recorded && call.effect !== "read" && call.effect;
    return {
      envelope,
      call: { tool: call.tool, status: envelope.status, traceId: call.traceId, ...(effect && { effect }) },
    };
  } finally {
    services.calls.delete(call.traceId);
    for (const stop of stops) stop();
  }
}
