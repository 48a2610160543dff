import type { InFlight } from "./in-flight.js";

const TICK_MS = 1000;
/** Report at least this often, because some hosts give up on a call that stays silent. */
const QUIET_TICKS = 5;

/** Reports the tool's latest progress message, or else how long it has run. Returns a function that stops this. */
export function reportProgress({ call, trace }: InFlight, report: (message: string) => void): () => void {
  let reported: string | undefined;
  let quiet = QUIET_TICKS;
  const timer = setInterval(() => {
    if (call.progress === reported && ++quiet < QUIET_TICKS) return;
    const news = call.progress === reported ? undefined : call.progress;
    reported = call.progress;
    quiet = 0;
    report(news || `${trace.facts.tool} has run for ${Math.round(call.elapsedMs / 1000)} s`);
  }, TICK_MS);
  return () => clearInterval(timer);
}

/**
 * If the call still runs after `ms`, reserves a place in the store for its envelope, and then calls `answer`.
 * Returns a function that cancels this. Await it before recording, because a reservation may be under way.
 */
export function answerIfSlow({ trace, outcome }: InFlight, ms: number | undefined, answer: () => void) {
  let answering: Promise<void> | undefined;
  const onSlow = () => {
    // A call that only waits for another call answers `running` by itself, in `outcome.waitFor`.
    if (!outcome.awaited) answering = outcome.reserve(trace).then((isReserved) => (isReserved ? answer() : undefined));
  };
  const timer = ms === undefined ? undefined : setTimeout(onSlow, ms);
  return async () => {
    clearTimeout(timer);
    await answering;
  };
}
