import { type Envelope, running } from "../../base/envelope.js";
import { ToolError } from "../../base/errors.js";
import { canonicalJson } from "../../base/formats/json.js";
import { sha256 } from "../../base/hash.js";
import { clip } from "../../base/text.js";
import { poll } from "../../base/waiting.js";
import type { Outcome } from "../../store/records.js";
import type { Call } from "../call.js";
import type { ReplyDeadline } from "../reply-deadline.js";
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

/** A `requestId` is scoped to a task (or checkout) and a tool. `traceIdOf` throws if it is reused with other input. */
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
 * Stores a call's envelope so that another call can fetch it: `call.wait` after a `running` answer, or a repeat with
 * the same `requestId`. The class has both sides: storing this call's envelope, and waiting for another call's.
 */
export class StoredOutcome {
  /** Set once a place in the store has been requested for this call's envelope. Resolves to whether it was given. */
  #reserved: Promise<boolean> | undefined;
  #awaited: { traceId: string; envelope?: Envelope } | undefined;

  constructor(
    private readonly services: Services,
    private readonly call: Call,
    private readonly deadline: ReplyDeadline | undefined,
  ) {}

  /** Set if this call only waits for another call. The other call's envelope then becomes this call's answer. */
  get awaited(): Readonly<{ traceId: string; envelope?: Envelope }> | undefined {
    return this.#awaited;
  }

  /** Waits for the envelope of the call `traceId`, in any process. Answers `running` if the caller's time runs out. */
  async waitFor(traceId: string): Promise<Envelope> {
    const { services, call, deadline } = this;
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
      return deadline?.isDue ? running(traceId, (other ?? call).elapsedMs, other?.progress) : undefined;
    }, call.signal);
    // The awaited call was itself waiting for a third call with the same requestId, and gave up. Wait for the third.
    if (envelope.status === "running" && envelope.traceId !== traceId) return this.waitFor(envelope.traceId);
    this.#awaited.envelope = envelope;
    return envelope;
  }

  /** The trace id of an earlier call with the same `requestId`, if there was one. */
  async findEarlier(resolved: Scoped): Promise<string | undefined> {
    const { key, traceIdOf } = identify(resolved);
    return traceIdOf(await this.services.store.outcomes.byRequest(key));
  }

  /** Claims the `requestId` for this call. If another call has just claimed it, returns that call's trace id. */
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

  /** Reserves a place in the store for the envelope of a call that will answer `running`. Resolves false on failure. */
  reserve(trace: CallTrace): Promise<boolean> {
    const ask = async () => {
      await this.services.store.outcomes.claim(this.call.traceId);
      if (!trace.isStored) await trace.start();
      return true;
    };
    this.#reserved ??= ask().catch(() => false);
    return this.#reserved;
  }

  /** Stores the final envelope, if a place was reserved for it. */
  async settle(envelope: Envelope): Promise<void> {
    if (await this.#reserved) await this.services.store.outcomes.settle(this.call.traceId, JSON.stringify(envelope));
  }
}
