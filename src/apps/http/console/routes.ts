import { basename } from "node:path";
import { type Context, Hono } from "hono";
import type { Portal } from "../../../portal/portal.js";
import type { CheckoutContext } from "../../../tools/context.js";
import type { WithBearer } from "../bearers.js";
import { answerRequest, readRequest } from "./approvals.js";
import { download, listArtifacts, readArtifact, versionsOf } from "./artifacts.js";
import { sendAsset } from "./assets.js";
import { readSteering, readTool, readTools } from "./catalog.js";
import { streamPulses } from "./events.js";
import { Pulses } from "./pulse.js";
import { missing, refuse, sendJson, shown } from "./reply.js";
import { taskReader } from "./task.js";
import { Tickets } from "./tickets.js";
import { readChart, readTraces } from "./traces.js";
import { view } from "./view.js";
import type { Session } from "./wire.js";
import { workReader } from "./work.js";

/**
 * The console's routes. `pages` needs no token. `api` is mounted at `/console`, behind the check for an approver's
 * token, and issues the tickets that `/view/:ticket` accepts.
 */
export function consoleRoutes(portal: Portal): { pages: Hono; api: Hono<WithBearer> } {
  const tickets = new Tickets();
  const pages = new Hono()
    .get("/", (c) => sendAsset(c, "index.html"))
    .get("/assets/:name", (c) => sendAsset(c, c.req.param("name")))
    .get("/view/:ticket", (c) => view(c, portal, tickets));

  const { store } = portal;
  const pulses = new Pulses(portal);
  const readWork = workReader(portal);
  const readTask = taskReader(portal);
  const idOf = (c: Context) => c.req.param("id") ?? "";
  const json =
    (read: (c: Context<WithBearer>, context: CheckoutContext) => unknown) => async (c: Context<WithBearer>) => {
      const context = await portal.context();
      return sendJson(shown(await read(c, context), context.mask));
    };

  const reads: Record<string, Parameters<typeof json>[0]> = {
    "/session": (c, { taskServices }): Session => ({
      repository: basename(taskServices.repository.main),
      name: c.var.bearer.identity.name ?? null,
    }),
    "/approvals/:id": (c) => readRequest(portal, idOf(c)),
    "/work": readWork,
    "/tasks/:id": (c) => readTask(idOf(c)),
    "/traces": (c) => readTraces(store, c.req.query()),
    "/traces/:id": async (c) => (await store.traces.get(idOf(c))) ?? Promise.reject(missing("trace")),
    "/usage": (c) => readChart(store, c.req.query()),
    "/artifacts": (c) => listArtifacts(store, c.req.query()),
    "/artifacts/:id": (c) => readArtifact(portal, tickets, idOf(c)),
    "/artifacts/:id/versions": (c) => versionsOf(portal, idOf(c)),
    "/tools": (c, context) => readTools(context, c.req.query()),
    "/tools/:id": (c, context) => readTool(context, idOf(c)),
    "/steering": (c) => readSteering(portal, c.req.query("task")),
  };
  const answer = json(async (c) =>
    answerRequest(portal, idOf(c), await c.req.json().catch(() => undefined), c.var.bearer.identity.name),
  );

  const api = new Hono<WithBearer>();
  for (const [path, read] of Object.entries(reads)) api.get(path, json(read));
  api
    .post("/approvals/:id", answer)
    .get("/artifacts/:id/content", (c) => download(portal, idOf(c)))
    .get("/events", (c) => streamPulses(c, pulses))
    .get("/pulse", async () => sendJson(await pulses.current()))
    .onError(async (error) => refuse(error, (await portal.context()).mask));
  return { pages, api };
}
