import type { Envelope } from "../../base/envelope.js";
import { onAbort, poll } from "../../base/waiting.js";
import type { Origin } from "../../portal/call.js";
import type { Portal } from "../../portal/portal.js";
import type { Bearer } from "./bearers.js";
import { HttpError, shuttingDown } from "./http-error.js";
import { LIMITS } from "./limits.js";

const OUTCOME_POLL_MS = 500;

/** The calls in flight, by whichever route they came. */
export class Calls {
  #unanswered = 0;
  /** The calls that have answered `running` and go on, by their traces' ids. */
  readonly #detached = new Set<string>();
  readonly #drained = new AbortController();

  constructor(
    private readonly portal: Portal,
    private readonly closing: AbortSignal,
  ) {}

  get #count(): number {
    return this.#unanswered + this.#detached.size;
  }

  /** Throws the refusal if another call cannot start now. */
  requireCapacity(): void {
    if (this.closing.aborted) throw shuttingDown();
    if (this.#count < LIMITS.callsInFlight) return;
    const message = `The server has ${LIMITS.callsInFlight} calls in flight, which is its limit, so this one did not start.`;
    throw new HttpError(429, "RATE_LIMITED", message, "Send it again in a second.");
  }

  async #counted<T>(work: () => Promise<T>): Promise<T> {
    this.requireCapacity();
    this.#unanswered++;
    try {
      return await work();
    } finally {
      this.#unanswered--;
    }
  }

  async #trackDetached(traceId: string): Promise<void> {
    if (this.#detached.has(traceId)) return;
    this.#detached.add(traceId);
    const hasEnded = async () => {
      const outcome = await this.portal.store.outcomes.get(traceId);
      return !outcome || outcome.envelope !== null || outcome.interrupted || undefined;
    };
    await poll(() => hasEnded().catch(() => undefined), this.#drained.signal, OUTCOME_POLL_MS).catch(() => {});
    this.#detached.delete(traceId);
  }

  async #call(bearer: Bearer, raw: unknown, origin: Origin): Promise<Envelope> {
    // AbortSignal.any would keep a little of every call for as long as the token's signal lives.
    const cancel = new AbortController();
    const listeners = [origin.signal, bearer.revoked].map((signal) => onAbort(signal, () => cancel.abort()));
    try {
      const envelope = await this.portal.call(raw, { ...origin, signal: cancel.signal });
      if (envelope.status === "running") void this.#trackDetached(envelope.data.traceId);
      return envelope;
    } finally {
      for (const stopListening of listeners) stopListening();
    }
  }

  /** The portal as one caller has it: its calls count, end with its token, and know only the tasks that it has `entered`. */
  portalFor(bearer: Bearer, entered: Set<string>): Portal {
    return {
      ...this.portal,
      call: (raw, origin) => this.#counted(() => this.#call(bearer, raw, { ...origin, entered })),
      steering: (raw) => this.#counted(() => this.portal.steering(raw)),
    };
  }

  /** Resolves once no call is left, the time for that is over, or `hurry` aborts. */
  async drain(force: AbortSignal): Promise<void> {
    await poll(() => this.#count === 0 || force.aborted || undefined, AbortSignal.timeout(LIMITS.graceMs)).catch(
      () => {},
    );
    this.#drained.abort();
  }
}
