import { basename } from "node:path";
import { type Context, Hono } from "hono";
import type { Look } from "../portal/look.js";
import type { Portal } from "../portal/portal.js";
import type { Authenticated } from "../serve/http/identity.js";
import { answerRequest, readRequest } from "./approvals.js";
import { download, listArtifacts, readArtifact, versionsOf } from "./artifacts.js";
import { sendAsset } from "./assets.js";
import { readSteering, readTool, readTools } from "./catalog.js";
import { streamPulses } from "./events.js";
import { Pulses } from "./pulse.js";
import { missing, refuse, reply } from "./reply.js";
import { taskReader } from "./task.js";
import { Tickets } from "./tickets.js";
import { readChart, readTraces } from "./traces.js";
import { view } from "./view.js";
import type { Session } from "./wire.js";
import { workReader } from "./work.js";

/** The API issues the tickets that the pages honour. */
const TICKETS = new WeakMap<Portal, Tickets>();

function ticketsOf(portal: Portal): Tickets {
  const tickets = TICKETS.get(portal) ?? new Tickets();
  TICKETS.set(portal, tickets);
  return tickets;
}

/** What a browser gets without a token: `GET /`, `/assets/*` and `/view/*`. */
export function consolePages(portal: Portal): Hono {
  return new Hono()
    .get("/", (c) => sendAsset(c, "index.html"))
    .get("/assets/:name", (c) => sendAsset(c, c.req.param("name")))
    .get("/view/:ticket", (c) => view(c, portal, ticketsOf(portal)));
}

/** Mounted at `/console`, behind the check for an approver's token. */
export function consoleApi(portal: Portal): Hono<Authenticated> {
  const { store } = portal;
  const [pulses, readWork, readTask] = [new Pulses(portal), workReader(portal), taskReader(portal)];
  const idOf = (c: Context) => c.req.param("id") ?? "";
  const json = (read: (c: Context<Authenticated>, look: Look) => unknown) => async (c: Context<Authenticated>) => {
    const look = await portal.look();
    return reply(c, await read(c, look), look.mask);
  };

  const reads: Record<string, Parameters<typeof json>[0]> = {
    "/session": (c, { workshop }): Session => ({
      repository: basename(workshop.repository.main),
      name: c.get("identity").name ?? null,
    }),
    "/approvals/:id": (c) => readRequest(portal, idOf(c)),
    "/work": readWork,
    "/tasks/:id": (c) => readTask(idOf(c)),
    "/traces": (c) => readTraces(store, c.req.query()),
    "/traces/:id": async (c) => (await store.traces.get(idOf(c))) ?? Promise.reject(missing("trace")),
    "/usage": (c) => readChart(store, c.req.query()),
    "/artifacts": (c) => listArtifacts(store, c.req.query()),
    "/artifacts/:id": (c) => readArtifact(portal, ticketsOf(portal), idOf(c)),
    "/artifacts/:id/versions": (c) => versionsOf(portal, idOf(c)),
    "/tools": (c, look) => readTools(look, c.req.query()),
    "/tools/:id": (c, look) => readTool(look, idOf(c)),
    "/steering": (c) => readSteering(portal, c.req.query("task")),
  };
  const answer = json(async (c) =>
    answerRequest(portal, idOf(c), await c.req.json().catch(() => undefined), c.get("identity").name),
  );

  const api = new Hono<Authenticated>();
  for (const [path, read] of Object.entries(reads)) api.get(path, json(read));
  return api
    .post("/approvals/:id", answer)
    .get("/artifacts/:id/content", (c) => download(portal, idOf(c)))
    .get("/events", (c) => streamPulses(c, pulses))
    .get("/pulse", async (c) =>
      c.body(await pulses.current(), 200, { "content-type": "application/json", "cache-control": "no-store" }),
    )
    .onError(async (error, c) => refuse(c, error, (await portal.look()).mask));
}
