import { setMaxListeners } from "node:events";
import { ToolError } from "../base/errors.js";
import { newTraceId } from "../base/hash.js";
import type { ProgressAmount } from "../base/progress-amount.js";
import { clip } from "../base/text.js";
import type { TraceContext } from "../base/trace-context.js";
import { SecretValues } from "../policy/secrets/secret-values.js";
import type { Traits } from "../policy/traits.js";
import type { Approval } from "../store/approval-records.js";

export interface CallOptions {
  /** Cancels the call. */
  signal?: AbortSignal | undefined;
  /** Receives progress messages during a long call: at most one a second, and at least one every five seconds. */
  onProgress?: ((message: string) => void) | undefined;
}

/** Who makes a call, and what that caller needs. */
export interface Origin extends CallOptions {
  /** Who is calling, for the trace. */
  caller: string;
  /** Like `onProgress`, for a caller that can also use numbers, if the tool gives any. */
  onMeasuredProgress?: ((message: string, amount: ProgressAmount | undefined) => void) | undefined;
  /** Receives a function that cancels the call. This is cheaper than creating a `signal` for each call. */
  onStart?(cancel: () => void): void;
  /** Receives the tool's traits once the tool has been found. */
  onResolved?(traits: Traits): void;
  /** The caller cannot wait for long, so a slow call answers `running` and goes on. */
  answersEarly?: boolean;
  /** The call is a person's own, so the messages for the task's agent are not for this caller. */
  isPerson?: boolean | undefined;
  /** A person may be reading the reply, so it must not take the messages for the task's agent. */
  leavesMessages?: boolean;
  /** The caller will not repeat the call, so if it needs approval, the yes runs it. */
  runsOnApproval?: boolean;
  /** The request that this call carries out, after a person's yes. */
  approved?: Approval;
  /** The result is for a program, not a model, so it is not cut to size. */
  uncut?: boolean;
  /** The portal closes after this call, so a tool search waits for MCP servers that are still starting. */
  isLastCall?: boolean | undefined;
  /** The tasks that this caller has started or resumed; calls add to the set. Pass it if callers share a portal. */
  entered?: Set<string> | undefined;

  /** The caller's W3C trace context. */
  trace?: TraceContext | undefined;
}

/** A running call's id, clock, secrets and abort signal. The request and result travel between the steps as data. */
export class Call {
  readonly traceId = newTraceId();
  readonly secrets = new SecretValues();
  readonly #clock = performance.now();
  /** Epoch milliseconds, with a fraction so that calls within the same millisecond keep their order. */
  readonly startedAt = Math.max(Date.now(), Math.min(Date.now() + 0.999, performance.timeOrigin + this.#clock));
  readonly #controller = new AbortController();
  readonly signal: AbortSignal = this.#controller.signal;
  #progress: string | undefined;
  /** The latest numbers that the tool has reported. */
  amount: ProgressAmount | undefined;
  #pauses = 0;
  #pausedAt = 0;
  #pausedMs = 0;

  constructor(
    readonly origin: Origin & { entered: Set<string> },
    private readonly outer?: Call,
  ) {
    // A call may run git in many tasks at once, and each process listens to the signal. Turn off Node's leak warning.
    setMaxListeners(0, this.signal);
  }

  /** The tool's latest progress message, with secrets masked. */
  get progress(): string | undefined {
    return this.#progress ? clip(this.secrets.mask(this.#progress), 200) : undefined;
  }

  readonly reportProgress = (message: string, amount = this.amount): void => {
    this.#progress = message;
    this.amount = amount;
  };

  /** Stops the timeout's clock until the returned function is called, for this call and for those that it runs inside. */
  pauseTimeout(): () => void {
    const resumeOuter = this.outer?.pauseTimeout();
    if (this.#pauses++ === 0) this.#pausedAt = performance.now();
    return () => {
      if (--this.#pauses === 0) this.#pausedMs += performance.now() - this.#pausedAt;
      resumeOuter?.();
    };
  }

  /** The time that counts towards the timeout. */
  get unpausedMs(): number {
    return (this.#pauses > 0 ? this.#pausedAt : performance.now()) - this.#clock - this.#pausedMs;
  }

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
