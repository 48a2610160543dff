import { ToolError, toToolError } from "../base/errors.js";
import { onAbort } from "../base/waiting.js";
import type { InFlight } from "./in-flight.js";

/** How long a cancelled tool has to end its processes and return its partial output. */
const STOP_GRACE_MS = 3000;
/** A timer may fire this much too early. */
const TIMER_SLACK_MS = 2;

/** What the caller should do about a call that was cancelled or timed out. */
function adviceAfterStop({ trace, outcome }: InFlight, usual: string, requestId: string | undefined): string {
  if (outcome.awaited)
    return `Only the wait has ended. Get the result with call.wait {"traceId":"${outcome.awaited.traceId}"}.`;
  const doubt = trace.facts.mayHaveChanged ? "Its outcome is unknown: it may have done some or all of its work. " : "";
  return `${doubt}${usual}${requestId ? " Use a new requestId: this one now gives this reply." : ""}`;
}

/**
 * Runs `work`, and aborts the call after `timeout` seconds, not counting pauses. After a timeout or a cancellation, `work`
 * gets a short grace period: if it succeeds within that, its result is still returned.
 */
export async function withTimeout<T>(
  flight: InFlight,
  { timeout, requestId }: { timeout: number; requestId?: string | undefined },
  work: () => Promise<T>,
): Promise<T> {
  const { call, trace } = flight;
  const dueMs = call.unpausedMs + timeout * 1000;
  const check = () => {
    const leftMs = dueMs - call.unpausedMs;
    if (leftMs > TIMER_SLACK_MS) timer = setTimeout(check, leftMs);
    else call.timeOut(`${trace.facts.tool} was stopped after ${timeout} s.`);
  };
  let timer = setTimeout(check, timeout * 1000);
  let graceTimer: NodeJS.Timeout | undefined;
  let stopListening = () => {};
  try {
    call.signal.throwIfAborted();
    return await new Promise<T>((resolve, reject) => {
      stopListening = onAbort(call.signal, () => (graceTimer = setTimeout(reject, STOP_GRACE_MS)));
      work().then(resolve, reject);
    });
  } catch (error) {
    if (!call.signal.aborted) throw error;
    const { code, message, next } = toToolError(call.signal.reason);
    const data = error instanceof ToolError ? error.data : null;
    throw new ToolError(code, message, { next: adviceAfterStop(flight, next, requestId), data });
  } finally {
    stopListening();
    clearTimeout(timer);
    clearTimeout(graceTimer);
  }
}
