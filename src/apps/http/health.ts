import { Hono } from "hono";
import { within } from "../../base/waiting.js";
import type { Store } from "../../store/records.js";
import type { Health } from "./schemas.js";
import { singleFlight } from "./single-flight.js";

const TIMEOUT_MS = 2000;

export function health(store: Store): Hono {
  // This route needs no token, so concurrent requests share one query to limit the load on the store.
  const probe = singleFlight(() => store.tokens.byHash("").then(() => true));
  return new Hono().get("/health", async (c) => {
    const isReachable = await within(probe(), TIMEOUT_MS).catch(() => false);
    if (isReachable) return c.json({ status: "ok", store: "reachable" } satisfies Health);
    return c.json({ status: "degraded", store: "unreachable" } satisfies Health, 503);
  });
}
