import type { Envelope, Result } from "../../base/envelope.js";
import { messageOf } from "../../base/errors.js";
import { extend } from "../../base/extend.js";
import { type InFlight, spillOf } from "../in-flight.js";
import { bound } from "../results/bound.js";

/** Wraps a result in an envelope, and cuts the envelope to size. */
function toEnvelope(flight: InFlight, result: Result, warning: string): Promise<Envelope> {
  const { call, trace, output, maxBytes } = flight;
  const { traceId, elapsedMs: durationMs } = call;
  const stderr = call.secrets.mask(output.stderr);
  const envelope: Envelope = extend(result, { stderr, durationMs, traceId, apiVersion: "1" as const });
  if (trace.facts.task) envelope.taskSession = trace.facts.task;
  if (warning) envelope.warning = call.secrets.mask(warning);
  if (output.attachments.length > 0) envelope.attachments = output.attachments;
  return bound(envelope, maxBytes, spillOf(flight), output.droppedBytes);
}

/** Step 4 of a call: builds the envelope, stores it if another call may ask for it, and ends the trace. */
export async function record(flight: InFlight, result: Result, warning: string): Promise<Envelope> {
  const { call, trace, outcome } = flight;
  const envelope = outcome.awaited?.envelope ?? (await toEnvelope(flight, result, warning));
  // The tool has already run, so a store fault must not turn its answer into a failure.
  await outcome
    .settle(envelope)
    .finally(() => trace.end(envelope, outcome.awaited?.traceId))
    .catch((error: unknown) =>
      process.emitWarning(`The end of call ${call.traceId} is not recorded yet: ${messageOf(error)}`),
    );
  return envelope;
}
