// In no type of the SDK, since the library's published types reach these, and its users lack the SDK.

import type { TraceContext } from "../../base/trace-context.js";

export interface CallStart {
  traceId: string;
  startedAt: number;
  /** The caller's context. It is unchecked. */
  trace: TraceContext | undefined;
  /** The span of the call that made this one. */
  outerSpan: CallSpan | undefined;
}

/** All that a span tells of its call. Whatever a caller typed has been masked. */
export interface CallEnd {
  tool: string;
  /** Null where the request was not valid, and `tool` may be any text. */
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
  /** The context that makes a server's spans children of this one. */
  context(): TraceContext;
  end(call: CallEnd): void;
}

export interface Tracer {
  start(call: CallStart): CallSpan;
  /** Sends what is left, for a short time at most. */
  close(): Promise<void>;
}
