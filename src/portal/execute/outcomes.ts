import { type Envelope, running } from "../../base/envelope.js";
import { ToolError } from "../../base/errors.js";
import { canonicalJson } from "../../base/formats/json.js";
import { sha256 } from "../../base/hash.js";
import { clip } from "../../base/text.js";
import { poll } from "../../base/waiting.js";
import type { Outcome } from "../../store/records.js";
import type { Call } from "../call.js";
import type { Services } from "../context/services.js";
import { recordStart } from "../record/record.js";
import type { Request } from "../resolve/request.js";

async function noOutcome({ store }: Services, traceId: string): Promise<ToolError> {
  const trace = await store.traces.get(traceId);
  return trace
    ? new ToolError("NOT_FOUND", `No result is kept for that call, whose status is ${trace.status}.`, {
        next: `See trace.get {"id":"${trace.id}"}.`,
      })
    : new ToolError("NOT_FOUND", `There is no call "${clip(traceId, 100)}".`, {
        next: "Use the traceId of a reply whose status was running.",
      });
}

/** Waits for the call `traceId`, in whichever process it runs, and makes its envelope the answer of `call`. */
export async function relay(services: Services, call: Call, traceId: string): Promise<Envelope> {
  call.relay = { traceId };
  const envelope = await poll(async (): Promise<Envelope | undefined> => {
    const outcome = await services.store.outcomes.get(traceId);
    if (outcome?.envelope) return JSON.parse(outcome.envelope);
    if (!outcome) throw await noOutcome(services, traceId);
    if (outcome.interrupted) {
      throw new ToolError(
        "CONFLICT",
        `The call ${traceId} was interrupted when its portal died, so its outcome is unknown.`,
        {
          next: "Check what it did. To run it again, send it with a new requestId or none.",
        },
      );
    }
    const other = services.calls.get(traceId);
    const outOfTime = call.replyWithinMs !== undefined && call.elapsedMs >= call.replyWithinMs;
    return outOfTime ? running(traceId, (other ?? call).elapsedMs, other?.progress) : undefined;
  }, call.signal);
  // That call lost its requestId to another, and ran out of time while it waited for that one.
  if (envelope.status === "running" && envelope.traceId !== traceId) return relay(services, call, envelope.traceId);
  call.relay.envelope = envelope;
  return envelope;
}

function identify(call: Call, { requestId, input }: Request, root: string) {
  const inputHash = sha256(canonicalJson(input));
  const traceOf = (earlier: Outcome | undefined) => {
    if (!earlier || earlier.inputHash === inputHash) return earlier?.traceId;
    throw new ToolError("CONFLICT", `requestId "${requestId}" was already used for ${call.tool} with other input.`, {
      next: "Use a new requestId for a new request.",
    });
  };
  return { key: JSON.stringify([call.task ?? root, call.tool, requestId]), inputHash, traceOf };
}

/** The trace id of an earlier call with this request's id. */
export async function earlierRequest(
  { store }: Services,
  call: Call,
  request: Request,
  root: string,
): Promise<string | undefined> {
  const { key, traceOf } = identify(call, request, root);
  return traceOf(await store.outcomes.byRequest(key));
}

/** Claims the request's id for `call`. Where another call has just taken it, returns that one's trace id instead. */
export async function claimRequest(
  { store }: Services,
  call: Call,
  request: Request,
  root: string,
): Promise<string | undefined> {
  const { key, inputHash, traceOf } = identify(call, request, root);
  const claiming = store.outcomes.claim(call.traceId, { key, inputHash });
  // A call that has answered `running` is waited for under its own id, whoever gets the request's.
  const wasKept = call.kept ?? false;
  call.kept = claiming.then(
    (earlier) => !earlier || wasKept,
    () => wasKept,
  );
  return traceOf(await claiming);
}

/** Has the store keep the outcome of a call that will outlast its reply. Resolves to whether it will. */
export function keepOutcome(services: Services, call: Call): Promise<boolean> {
  const keep = async () => {
    await services.store.outcomes.claim(call.traceId);
    if (!call.recorded) await recordStart(services, call);
    return true;
  };
  call.kept ??= keep().catch(() => false);
  return call.kept;
}
