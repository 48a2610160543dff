import type { Context } from "hono";
import { streamSSE } from "hono/streaming";
import { onAbort } from "../../../base/waiting.js";
import type { BearerEnv } from "../bearers.js";
import type { LiveStatePoller } from "./live-state.js";

/** The page then connects again, which checks its token again: a revoked one stops hearing. */
const LIFETIME_MS = 25_000;

/** Server-sent events, each a whole pulse. They are states, not steps, so a reader that was away has missed nothing. */
export function streamLiveState(c: Context<BearerEnv>, poller: LiveStatePoller): Response {
  // nginx would hold the events back.
  c.header("x-accel-buffering", "no");
  return streamSSE(c, async (stream) => {
    const cleanUps = [poller.listen((data) => void stream.writeSSE({ data }))];
    await new Promise<void>((end) => {
      const timer = setTimeout(end, LIFETIME_MS);
      cleanUps.push(() => clearTimeout(timer), onAbort(c.var.bearer.closing, end));
      stream.onAbort(end);
    });
    for (const cleanUp of cleanUps) cleanUp();
  });
}
