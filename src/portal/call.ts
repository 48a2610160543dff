import { setMaxListeners } from "node:events";
import type { Attachment, Envelope } from "../base/envelope.js";
import { ToolError } from "../base/errors.js";
import type { JsonObject } from "../base/formats/json.js";
import { newTraceId } from "../base/hash.js";
import type { Launch } from "../base/process/process.js";
import { clip } from "../base/text.js";
import type { TraceContext } from "../base/trace-context.js";
import type { Effect } from "../policy/effects.js";
import { maskSecrets } from "../policy/secrets/secrets.js";
import type { Workshop } from "../tasks/services.js";
import type { InnerResult } from "../tools/context.js";
import type { StrayEdits } from "./execute/stray-edits.js";
import type { CallSpan } from "./telemetry/span.js";

export interface CallOptions {
  /** Cancels the call. */
  signal?: AbortSignal | undefined;
  /** Hears how a long call is getting on, at most once a second and at least every five. */
  onProgress?: ((message: string) => void) | undefined;
}

/** One call on its way through the pipeline. */
export class Call {
  readonly traceId = newTraceId();
  readonly #clock = performance.now();
  /** With a fraction, so that calls within one millisecond keep their order. */
  readonly startedAt = Math.max(Date.now(), Math.min(Date.now() + 0.999, performance.timeOrigin + this.#clock));
  readonly #controller = new AbortController();
  readonly signal: AbortSignal = this.#controller.signal;

  tool = "";
  input: unknown;
  effect: Effect | null = null;
  task: string | null = null;
  /** The call that made this one. */
  parent: string | null = null;
  /** Its caller's W3C trace context. */
  trace: TraceContext | undefined;
  /** Present where calls are exported: its own span, and that of the call that made it. */
  span: CallSpan | undefined;
  outerSpan: CallSpan | undefined;
  /** The tasks that its caller has started or resumed. */
  entered = new Set<string>();
  /** Makes a call within this one. */
  inner: ((request: JsonObject, signal?: AbortSignal) => Promise<InnerResult>) | undefined;
  /** How long its searches wait for servers whose tools are not known yet. */
  patienceMs = 0;
  dryRun = false;
  requestId: string | undefined;
  /** Values to keep out of its result and its trace. */
  secrets: string[] = [];
  /** The approval or the standing grants that it rests on, or waits for. */
  allowedBy: string[] = [];
  launch: Launch | undefined;
  /** The same confinement, for another checkout or a background process. */
  launchIn: Workshop["launchIn"] | undefined;
  /** Gives the warning about the main checkout, where one is due. */
  strayEdits: ReturnType<StrayEdits> | undefined;

  stderr = "";
  readonly attachments: Attachment[] = [];
  droppedBytes = 0;
  /** The same for the calls within it, by their traces. */
  droppedWithin: Map<string, number> | undefined;
  #progress: string | undefined;

  /** Set once a trace says that the call is running, and so must be replaced rather than queued. */
  recorded = false;
  /** Set once the store has been asked to keep the outcome. Resolves to whether it will. */
  kept: Promise<boolean> | undefined;
  /** Set once the result is known, and only bookkeeping is left. */
  ended = false;
  /** Where this call only waits for another: that one's id, and then its envelope. */
  relay: { traceId: string; envelope?: Envelope } | undefined;
  /** When the caller must have an answer, in `elapsedMs`. Only over MCP. */
  replyWithinMs: number | undefined;

  constructor(
    readonly caller: string,
    readonly whole = false,
  ) {
    // A call may run a git for each of many tasks at once.
    setMaxListeners(0, this.signal);
  }

  /** The longest stays first, so that a secret that begins another cannot leave the rest of that showing. */
  hide(secrets: string[]): void {
    if (secrets.every((secret) => this.secrets.includes(secret))) return;
    this.secrets = [...new Set([...secrets, ...this.secrets])].sort((a, b) => b.length - a.length);
  }

  get progress(): string | undefined {
    return this.#progress && clip(maskSecrets(this.#progress, this.secrets), 200);
  }

  set progress(message: string) {
    this.#progress = message;
  }

  get exactElapsedMs(): number {
    return performance.now() - this.#clock;
  }

  get elapsedMs(): number {
    return Math.round(this.exactElapsedMs);
  }

  cancel(message = "The call was cancelled."): void {
    this.#controller.abort(
      new ToolError("CANCELLED", message, { next: this.#afterStop("Repeat it if you still need it.") }),
    );
  }

  timeOut(seconds: number): void {
    const next = this.#afterStop("Ask for less, or pass a larger timeout beside input (at most 3600).");
    this.#controller.abort(new ToolError("TIMEOUT", `${this.tool} was stopped after ${seconds} s.`, { next }));
  }

  #afterStop(next: string): string {
    if (this.relay)
      return `Only the wait has ended. Get the result with call.wait {"traceId":"${this.relay.traceId}"}.`;
    const partly =
      this.recorded && this.effect !== "read"
        ? "Its outcome is unknown: it may have done some or all of its work. "
        : "";
    return `${partly}${next}${this.requestId ? " Use a new requestId: this one now gives this reply." : ""}`;
  }
}
