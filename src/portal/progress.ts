import type { InFlight } from "./in-flight.js";

const TICK_MS = 1000;
/** Report at least this often, because some hosts give up on a call that stays silent. */
const QUIET_TICKS = 5;

/** Reports the tool's latest progress message, or else how long it has run. Returns a function that stops this. */
export function reportProgress({ call, trace }: InFlight): (() => void) | undefined {
  const { onProgress, onMeasuredProgress } = call.origin;
  if (!onProgress && !onMeasuredProgress) return undefined;
  let reported: string | undefined;
  let quiet = QUIET_TICKS;
  const timer = setInterval(() => {
    if (call.progress === reported && ++quiet < QUIET_TICKS) return;
    const news = call.progress === reported ? undefined : call.progress;
    reported = call.progress;
    quiet = 0;
    const message = news || `${trace.facts.tool} has run for ${Math.round(call.elapsedMs / 1000)} s`;
    onProgress?.(message);
    onMeasuredProgress?.(message, call.amount);
  }, TICK_MS);
  return () => clearInterval(timer);
}

/**
 * Once the caller can wait no longer, reserves a place in the store for the call's envelope, and then calls `answer`.
 * Returns a function that cancels this. Await it before recording, because a reservation may be under way.
 */
export function answerIfSlow({ trace, outcome, deadline }: InFlight, answer: () => Promise<void>) {
  let answering: Promise<void> | undefined;
  deadline?.start(() => {
    // A call that only waits for another call answers `running` by itself, in `outcome.waitFor`.
    if (!outcome.awaited) answering = outcome.reserve(trace).then((isReserved) => (isReserved ? answer() : undefined));
  });
  return async () => {
    deadline?.stop();
    await answering;
  };
}
