import { setMaxListeners } from "node:events";
import { ToolError } from "../base/errors.js";
import { newTraceId } from "../base/hash.js";
import { clip } from "../base/text.js";
import type { TraceContext } from "../base/trace-context.js";
import { SecretValues } from "../policy/secrets/secret-values.js";
import type { Traits } from "../policy/traits.js";

export interface CallOptions {
  /** Cancels the call. */
  signal?: AbortSignal | undefined;
  /** Is told how a long call is getting on, at most once a second and at least every five. */
  onProgress?: ((message: string) => void) | undefined;
}

/** Who makes a call, and what that caller needs. */
export interface Origin extends CallOptions {
  /** Who is calling, for the trace. */
  caller: string;
  /** Is given the function that cancels the call, which costs less than a `signal`. */
  onStart?(cancel: () => void): void;
  /** Is given the tool's traits, once the tool has been found. */
  onResolved?(traits: Traits): void;
  /** The caller cannot wait for long, so a slow call answers `running` and goes on. */
  impatient?: boolean;
  /** The result is for a program, not a model, so it is not cut to size. */
  whole?: boolean;
  /** The portal ends with this call, so a search waits for MCP servers that are still starting. */
  isLast?: boolean | undefined;
  /** The tasks that this caller has started or resumed, if the portal has several callers. Calls add to it. */
  entered?: Set<string> | undefined;
  /** The caller's W3C trace context. */
  trace?: TraceContext | undefined;
}

/** A call in flight: its identity, its clock, and the way to stop it. What it does is passed between the steps as data. */
export class Call {
  readonly traceId = newTraceId();
  readonly secrets = new SecretValues();
  readonly #clock = performance.now();
  /** It has a fraction, so that calls within one millisecond keep their order. */
  readonly startedAt = Math.max(Date.now(), Math.min(Date.now() + 0.999, performance.timeOrigin + this.#clock));
  readonly #controller = new AbortController();
  readonly signal: AbortSignal = this.#controller.signal;
  #progress: string | undefined;

  constructor(readonly origin: Origin & { entered: Set<string> }) {
    // A call may run git in each of many tasks at once, and each of those listens to the signal.
    setMaxListeners(0, this.signal);
  }

  /** What the tool last said about how it is getting on, masked. */
  get progress(): string | undefined {
    return this.#progress && clip(this.secrets.mask(this.#progress), 200);
  }

  readonly reportProgress = (message: string): void => {
    this.#progress = message;
  };

  get exactElapsedMs(): number {
    return performance.now() - this.#clock;
  }

  get elapsedMs(): number {
    return Math.round(this.exactElapsedMs);
  }

  cancel(message = "The call was cancelled."): void {
    this.#controller.abort(new ToolError("CANCELLED", message, { next: "Repeat it if you still need it." }));
  }

  timeOut(message: string): void {
    const next = "Ask for less, or pass a larger timeout beside input (at most 3600).";
    this.#controller.abort(new ToolError("TIMEOUT", message, { next }));
  }
}
