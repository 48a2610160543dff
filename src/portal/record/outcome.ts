import { type Envelope, running } from "../../base/envelope.js";
import { ToolError } from "../../base/errors.js";
import { canonicalJson } from "../../base/formats/json.js";
import { sha256 } from "../../base/hash.js";
import { clip } from "../../base/text.js";
import { poll } from "../../base/waiting.js";
import type { Outcome } from "../../store/records.js";
import type { Call } from "../call.js";
import type { Request } from "../resolve/request.js";
import type { Services } from "../services/services.js";
import type { CallTrace } from "./trace.js";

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

/** A request, and the checkout that it is for. */
type Scoped = { request: Request; context: { task: string | null; root: string } };

/** A `requestId` counts per task and tool, and may be repeated only with the same input. */
function identify({ request: { requestId, entry, input }, context: { task, root } }: Scoped) {
  const inputHash = sha256(canonicalJson(input));
  const traceIdOf = (earlier: Outcome | undefined) => {
    if (!earlier || earlier.inputHash === inputHash) return earlier?.traceId;
    throw new ToolError("CONFLICT", `requestId "${requestId}" was already used for ${entry.name} with other input.`, {
      next: "Use a new requestId for a new request.",
    });
  };
  return { key: JSON.stringify([task ?? root, entry.name, requestId]), inputHash, traceIdOf };
}

/**
 * A call's envelope, kept in the store so that another call can get it: `call.wait` for a call that answered `running`,
 * or a repeat with the same `requestId`. This is both sides: keeping this call's envelope, and waiting for another's.
 */
export class StoredOutcome {
  /** Set once the store has been asked to keep this call's envelope. It resolves to whether the store will. */
  #reserved: Promise<boolean> | undefined;
  #awaited: { traceId: string; envelope?: Envelope } | undefined;

  /** `replyWithinMs` is how long the caller can wait, if there is a limit. */
  constructor(
    private readonly services: Services,
    private readonly call: Call,
    private readonly replyWithinMs: number | undefined,
  ) {}

  /** The other call, if this one only waits for that. Its envelope then becomes this call's answer. */
  get awaited(): Readonly<{ traceId: string; envelope?: Envelope }> | undefined {
    return this.#awaited;
  }

  /** Waits for the call `traceId`, in whichever process that runs. */
  async waitFor(traceId: string): Promise<Envelope> {
    const { services, call, replyWithinMs } = this;
    this.#awaited = { traceId };
    const envelope = await poll(async (): Promise<Envelope | undefined> => {
      const outcome = await services.store.outcomes.get(traceId);
      if (outcome?.envelope) return JSON.parse(outcome.envelope);
      if (!outcome) throw await noOutcome(services, traceId);
      if (outcome.interrupted) {
        const message = `The call ${traceId} was interrupted when its portal died, so its outcome is unknown.`;
        throw new ToolError("CONFLICT", message, {
          next: "Check what it did. To run it again, send it with a new requestId or none.",
        });
      }
      const other = services.calls.get(traceId);
      const outOfTime = replyWithinMs !== undefined && call.elapsedMs >= replyWithinMs;
      return outOfTime ? running(traceId, (other ?? call).elapsedMs, other?.progress) : undefined;
    }, call.signal);
    // That call lost its requestId to a third one, and ran out of time while it waited for that.
    if (envelope.status === "running" && envelope.traceId !== traceId) return this.waitFor(envelope.traceId);
    this.#awaited.envelope = envelope;
    return envelope;
  }

  /** The trace id of an earlier call that had this request's id, if there was one. */
  async findEarlier(resolved: Scoped): Promise<string | undefined> {
    const { key, traceIdOf } = identify(resolved);
    return traceIdOf(await this.services.store.outcomes.byRequest(key));
  }

  /** Claims the request's id for this call. If another call has just taken it, returns that call's trace id. */
  async claim(resolved: Scoped): Promise<string | undefined> {
    const { key, inputHash, traceIdOf } = identify(resolved);
    const claiming = this.services.store.outcomes.claim(this.call.traceId, { key, inputHash });
    // A call that has answered `running` must still be found under its own trace id, even if it loses the claim.
    const wasReserved = this.#reserved ?? false;
    this.#reserved = claiming.then(
      (earlier) => !earlier || wasReserved,
      () => wasReserved,
    );
    return traceIdOf(await claiming);
  }

  /** Has the store keep the envelope of a call that will outlast its reply. Resolves to whether the store will. */
  reserve(trace: CallTrace): Promise<boolean> {
    const ask = async () => {
      await this.services.store.outcomes.claim(this.call.traceId);
      if (!trace.isStored) await trace.start();
      return true;
    };
    this.#reserved ??= ask().catch(() => false);
    return this.#reserved;
  }

  async settle(envelope: Envelope): Promise<void> {
    if (await this.#reserved) await this.services.store.outcomes.settle(this.call.traceId, JSON.stringify(envelope));
  }
}
