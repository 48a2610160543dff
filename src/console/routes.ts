import { Hono } from "hono";
import type { Portal } from "../portal/portal.js";
import type { Authenticated } from "../serve/http/identity.js";

/** What a browser gets without a token: `GET /`, `/assets/*` and `/view/*`. */
export function consolePages(_portal: Portal): Hono {
  return new Hono();
}

/** Mounted at `/console`, behind the check for an approver's token. */
export function consoleApi(portal: Portal): Hono<Authenticated> {
  return new Hono<Authenticated>().get("/approvals", async (c) => c.json(await portal.decisions.pending()));
}
