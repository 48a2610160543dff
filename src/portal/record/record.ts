import { type Envelope, liftText } from "../../base/envelope.js";
import { hasMoreValues, mapStrings } from "../../base/formats/json.js";
import { byteLength, clip, formatBytes } from "../../base/text.js";
import { MOST_INPUT_VALUES } from "../../catalog/entry.js";
import { maskBroadly } from "../../policy/secrets/secrets.js";
import type { Trace } from "../../store/records.js";
import type { Call } from "../call.js";
import type { Services } from "../context/services.js";
import type { Spill } from "../results/bound.js";
import { fitJson } from "../results/fit.js";

const LONGEST_VALUE = 1000;
const LONGEST_RECORD = 4000;

/** Fields that carry the content of files. No pattern finds every secret in those, so a trace has only their size. */
const CONTENT_FIELDS = new Set(["content", "old", "new", "patch", "text", "preview", "code"]);

/** Masks before it cuts: half a token would no longer be recognised. */
const safeText = (text: string, field: string, secrets: string[]) =>
  clip(maskBroadly(text.slice(0, 8 * LONGEST_VALUE), field, secrets), LONGEST_VALUE);

function safeJson(value: unknown, secrets: string[]): string {
  try {
    if (hasMoreValues(value, MOST_INPUT_VALUES)) return `"(over ${MOST_INPUT_VALUES} values)"`;
    const safe = mapStrings(value ?? {}, (text, field) =>
      CONTENT_FIELDS.has(field) || field === "" ? `(${formatBytes(byteLength(text))})` : safeText(text, field, secrets),
    );
    const json = JSON.stringify(safe);
    return byteLength(json) <= LONGEST_RECORD ? json : JSON.stringify(fitJson(safe, LONGEST_RECORD));
  } catch {
    // A library caller can pass what JSON cannot hold; validation has told it so.
    return '"(not JSON)"';
  }
}

function traceOf(call: Call): Trace {
  const { secrets } = call;
  return {
    id: call.traceId,
    tool: clip(maskBroadly(call.tool.slice(0, 1000), "", secrets), 200),
    effect: call.effect,
    task: call.task,
    parent: call.parent,
    caller: clip(call.caller, 200),
    input: safeJson(call.input, secrets),
    result: null,
    status: "running",
    errorCode: null,
    errorMessage: null,
    approvedBy: call.allowedBy.join(" ") || null,
    artifactId: null,
    startedAt: call.startedAt,
    durationMs: null,
  };
}

/** Commits a trace that says `running`, so that a crash from here on shows as an interrupted call. */
export async function recordStart(services: Services, call: Call): Promise<void> {
  await services.store.traces.write(traceOf(call));
  call.recorded = true;
}

/** Stores what is cut from a call's result. */
export const spillOf =
  ({ store }: Services, call: Call): Spill =>
  (part, content) =>
    store.artifacts
      .save({ name: `${call.tool} ${part} ${call.traceId}`, kind: "output", task: call.task }, content)
      .then(
        ({ id }) => id,
        () => null,
      );

function resultOf(call: Call, envelope: Envelope): unknown {
  if (call.relay) return { waitedFor: call.relay.traceId };
  if (envelope.status === "approval_required") return undefined;
  if (call.dryRun) return { dryRun: true };
  // What a read returned is the repository's content, not an event.
  return call.effect === "read" ? undefined : (liftText(envelope.data).rest ?? undefined);
}

export async function recordEnd(services: Services, call: Call, envelope: Envelope): Promise<void> {
  const { store } = services;
  const { secrets } = call;
  const error = envelope.status === "error" ? envelope.error : undefined;
  const result = resultOf(call, envelope);
  const trace = traceOf(call);
  trace.status = envelope.status === "running" ? "ok" : envelope.status;
  trace.result = result === undefined ? null : safeJson(result, secrets);
  trace.errorCode = error?.code ?? null;
  // Later lines quote files.
  trace.errorMessage = error ? safeText(error.message.split("\n")[0] ?? "", "", secrets) : null;
  trace.artifactId = envelope.truncated?.artifactId ?? null;
  trace.durationMs = call.elapsedMs;
  try {
    if (await call.kept) await store.outcomes.settle(call.traceId, JSON.stringify(envelope));
  } finally {
    if (call.recorded) await store.traces.write(trace);
    else store.traces.queue(trace);
  }
}
