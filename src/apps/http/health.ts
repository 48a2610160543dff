import { Hono } from "hono";
import { within } from "../../base/waiting.js";
import type { Store } from "../../store/records.js";
import type { Health } from "./schemas.js";

const PATIENCE_MS = 2000;

export function health(store: Store): Hono {
  // Anyone may ask, so those who ask together share one query.
  let probe: Promise<boolean> | undefined;
  return new Hono().get("/health", async (c) => {
    probe ??= store.tokens
      .byHash("")
      .then(
        () => true,
        () => false,
      )
      .finally(() => {
        probe = undefined;
      });
    if (await within(probe, PATIENCE_MS)) return c.json({ status: "ok", store: "reachable" } satisfies Health);
    return c.json({ status: "degraded", store: "unreachable" } satisfies Health, 503);
  });
}
