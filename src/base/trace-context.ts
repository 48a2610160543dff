/** A W3C trace context, as it is sent in HTTP headers and in MCP's `_meta`. */
export interface TraceContext {
  traceparent?: string | undefined;
  tracestate?: string | undefined;
}

const TRACEPARENT = /^[\da-f]{2}-[\da-f]{32}-[\da-f]{16}-[\da-f]{2}(-[!-~]{1,200})?$/;
const TRACESTATE = /^[ -~]{1,512}$/;

/**
 * Reads the trace context from headers or an MCP `_meta`. Malformed values are dropped, because they may be forwarded.
 */
export function traceContextIn(field: (name: string) => unknown): TraceContext | undefined {
  const traceparent = field("traceparent");
  const tracestate = field("tracestate");
  if (typeof traceparent !== "string" || !TRACEPARENT.test(traceparent)) return undefined;
  return typeof tracestate === "string" && TRACESTATE.test(tracestate) ? { traceparent, tracestate } : { traceparent };
}
