// These types must not use the OpenTelemetry SDK's: toolcrib's published types include them, and library users do not
// have the SDK installed.

import type { TraceContext } from "../../base/trace-context.js";

export interface CallStart {
  traceId: string;
  startedAt: number;
  /** The caller's W3C trace context, not yet validated. */
  trace: TraceContext | undefined;
  /** The span of the call that made this one. */
  outerSpan: CallSpan | undefined;
}

/** Everything that a span records about its call. Text from the caller has already been masked. */
export interface CallEnd {
  tool: string;
  /** Null if the request was not valid. In that case `tool` may be any text. */
  effect: string | null;
  task: string | null;
  caller: string;
  status: string;
  errorCode: string | undefined;
  approvalId: string | undefined;
  dryRun: boolean;
  durationMs: number;
}

export interface CallSpan {
  /** The trace context to send to an MCP server, so that its spans become children of this span. */
  context(): TraceContext;
  end(call: CallEnd): void;
}

export interface Tracer {
  start(call: CallStart): CallSpan;
  /** Sends the remaining spans, but gives up after a short time. */
  close(): Promise<void>;
}
