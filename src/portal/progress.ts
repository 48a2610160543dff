import type { Call } from "./call.js";

const TICK_MS = 1000;
/** Some hosts give up on a call that has been silent for a while. */
const QUIET_TICKS = 5;

/** Passes on what the tool last said, or that it is still at work. Returns the function that stops it. */
export function reportProgress(call: Call, tool: () => string, report: (message: string) => void): () => void {
  let reported: string | undefined;
  let quiet = QUIET_TICKS;
  const timer = setInterval(() => {
    if (call.progress === reported && ++quiet < QUIET_TICKS) return;
    const news = call.progress === reported ? undefined : call.progress;
    reported = call.progress;
    quiet = 0;
    report(news ? news : `${tool()} has run for ${Math.round(call.elapsedMs / 1000)} s`);
  }, TICK_MS);
  return () => clearInterval(timer);
}
