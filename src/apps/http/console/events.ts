import type { Context } from "hono";
import { streamSSE } from "hono/streaming";
import { onAbort } from "../../../base/waiting.js";
import type { BearerEnv } from "../bearers.js";
import type { LiveStatePoller } from "./live-state.js";

/** Each stream ends after this long. The page must then reconnect, which fails if its token has been revoked. */
const LIFETIME_MS = 25_000;

/**
 * Streams the live state as server-sent events. Each event is the full state, so a page that reconnects misses nothing.
 */
export function streamLiveState(c: Context<BearerEnv>, poller: LiveStatePoller): Response {
  // Without this header, nginx would buffer the events.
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
