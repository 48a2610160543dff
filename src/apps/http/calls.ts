import type { Envelope } from "../../base/envelope.js";
import { onAbort, poll } from "../../base/waiting.js";
import type { Origin } from "../../portal/call.js";
import type { Portal } from "../../portal/portal.js";
import type { Bearer } from "./bearers.js";
import { HttpError, shuttingDown } from "./http-error.js";
import { LIMITS } from "./limits.js";

const OUTCOME_POLL_MS = 500;

/** Counts the calls in flight from both the API and MCP, to enforce their limit and to wait for them at shutdown. */
export class Calls {
  #unanswered = 0;
  /** The trace ids of calls that have answered `running` and continue in the background. */
  readonly #detached = new Set<string>();
  readonly #drained = new AbortController();

  constructor(
    private readonly portal: Portal,
    private readonly closing: AbortSignal,
  ) {}

  get #count(): number {
    return this.#unanswered + this.#detached.size;
  }

  /** Throws an `HttpError` if the server is shutting down or has reached its limit of calls in flight. */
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

  /** Keeps counting a call that has answered `running`, until the store shows that the call has ended. */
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
    // AbortSignal.any would leak a little memory for each call, for as long as the token's signal lives.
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

  /**
   * Wraps the portal for one caller. The caller's calls count towards the limit, and are cancelled if the token is
   * revoked. `entered` holds the tasks that this caller has started or resumed.
   */
  portalFor(bearer: Bearer, entered: Set<string>): Portal {
    return {
      ...this.portal,
      call: (raw, origin) => this.#counted(() => this.#call(bearer, raw, { ...origin, entered })),
      steering: (raw) => this.#counted(() => this.portal.steering(raw)),
    };
  }

  /** Waits until all calls have ended, the grace period is over, or `force` aborts. */
  async drain(force: AbortSignal): Promise<void> {
    await poll(() => this.#count === 0 || force.aborted || undefined, AbortSignal.timeout(LIMITS.graceMs)).catch(
      () => {},
    );
    this.#drained.abort();
  }
}
