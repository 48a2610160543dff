import { type Envelope, splitOffText } from "../../base/envelope.js";
import { isObject } from "../../base/formats/json.js";
import { clip } from "../../base/text.js";
import type { TraceContext } from "../../base/trace-context.js";
import { within } from "../../base/waiting.js";
import type { Effect } from "../../policy/effects.js";
import type { Store, Trace } from "../../store/records.js";
import { withOutput } from "../../store/traces/trace-detail.js";
import type { Call } from "../call.js";
import type { CallSpan, Tracer } from "../telemetry/span.js";
import { failureOutput, safeMessage } from "./failure.js";
import { safeJson, safeText } from "./safe-json.js";

/** A call that takes longer than this gets a trace that says `running`, even if it changes nothing. */
const SLOW_CALL_MS = 500;

/** What a trace says about its call. Each step of the pipeline adds what it has found out. */
interface Facts {
  tool: string;
  input: unknown;
  effect: Effect | null;
  task: string | null;
  dryRun: boolean;
  /** The ids of the approval or the standing grants that allowed the call, or of the approval that it waits for. */
  allowedBy: string[];
  /** The call has been let see a secret file. */
  readsSecrets?: boolean;
  /** True once a tool that is not a read has started to run. */
  mayHaveChanged: boolean;
}

/** Writes the trace of one call, and its OpenTelemetry span if spans are exported. */
export class CallTrace {
  /** Change these with `note`. */
  readonly facts: Readonly<Facts>;
  #slowTimer: NodeJS.Timeout | undefined;
  readonly #span: CallSpan | undefined;
  #isStored = false;

  /** `parent` is the trace of the call that made this one. */
  constructor(
    private readonly store: Store,
    private readonly call: Call,
    { tool = "", input }: { tool: string | undefined; input: unknown },
    tracer: Tracer | undefined,
    readonly parent?: CallTrace,
  ) {
    this.facts = { tool, input, effect: null, task: null, dryRun: false, allowedBy: [], mayHaveChanged: false };
    const { traceId, startedAt, origin } = call;
    this.#span = tracer?.start({
      traceId,
      startedAt,
      trace: origin.trace,
      outerSpan: parent ? parent.#span : undefined,
    });
  }

  /** Whether the store has this call as `running`. */
  get isStored(): boolean {
    return this.#isStored;
  }

  note(facts: Partial<Facts>): void {
    Object.assign(this.facts, facts);
  }

  /** Stores the call as `running` if it turns out slow. Call this only once all its secrets are known, to mask them. */
  startIfSlow(): void {
    this.#slowTimer = setTimeout(() => this.tryToStart(), SLOW_CALL_MS);
  }

  spanContext(): TraceContext | undefined {
    return this.#span?.context();
  }

  /** Stores the call as `running`, so that it shows as interrupted if the portal is killed. Throws if that fails. */
  async start(): Promise<void> {
    clearTimeout(this.#slowTimer);
    if (this.parent && !this.parent.#isStored) await this.parent.start();
    await this.store.traces.write(this.#row());
    this.#isStored = true;
  }

  /** Like `start`, for a call that changes nothing: the call continues even if the store is broken or slow. */
  async tryToStart(): Promise<void> {
    await within(
      this.start().catch(() => {}),
      SLOW_CALL_MS,
    );
  }

  /** Writes the final trace. `waitedFor` is the trace id of another call, if this call only waited for that one. */
  async end(envelope: Envelope, waitedFor: string | undefined): Promise<void> {
    clearTimeout(this.#slowTimer);
    const { effect, task, dryRun, allowedBy } = this.facts;
    const secrets = this.call.secrets.values;
    const error = envelope.status === "error" ? envelope.error : undefined;
    const result = waitedFor ? { waitedFor } : this.#resultOf(envelope);
    const row = this.#row();
    // The envelope says `running` only if this call gave up waiting for another. The wait itself succeeded.
    row.status = envelope.status === "running" ? "ok" : envelope.status;
    // A read prints the repository's content.
    const mayPrintFiles = effect === "read" || this.facts.readsSecrets === true;
    const output = waitedFor ? "" : failureOutput(envelope, mayPrintFiles, secrets);
    row.result = withOutput(result === undefined ? null : safeJson(result, secrets), output);
    row.errorCode = error?.code ?? null;
    row.errorMessage = error ? safeMessage(error.message, secrets) : null;
    row.artifactId = envelope.truncated?.artifactId ?? null;
    row.durationMs = this.call.elapsedMs;
    this.#span?.end({
      tool: row.tool,
      effect,
      task,
      caller: safeText(row.caller, "", secrets),
      status: row.status,
      errorCode: error?.code,
      approvalId: envelope.status === "approval_required" ? envelope.data.approvalId : allowedBy.join(" ") || undefined,
      dryRun,
      durationMs: this.call.exactElapsedMs,
    });
    if (this.#isStored) await this.store.traces.write(row);
    else this.store.traces.queue(row);
  }

  #resultOf(envelope: Envelope): unknown {
    if (envelope.status === "approval_required") return undefined;
    if (this.facts.dryRun) return { dryRun: true };
    // A read returns the repository's content, which does not belong in a trace.
    const result = this.facts.effect === "read" ? undefined : (splitOffText(envelope.data).rest ?? undefined);
    const stderrArtifactId = envelope.truncated?.stderrArtifactId;
    return stderrArtifactId ? { ...(isObject(result) ? result : { result }), stderrArtifactId } : result;
  }

  #row(): Trace {
    const { tool, input, effect, task, allowedBy } = this.facts;
    const { traceId, origin, startedAt, secrets } = this.call;
    return {
      id: traceId,
      tool: clip(safeText(tool, "", secrets.values), 200),
      effect,
      task,
      parent: this.parent?.call.traceId ?? null,
      caller: clip(origin.caller, 200),
      input: safeJson(input, secrets.values),
      result: null,
      status: "running",
      errorCode: null,
      errorMessage: null,
      approvedBy: allowedBy.join(" ") || null,
      artifactId: null,
      startedAt,
      durationMs: null,
    };
  }
}
