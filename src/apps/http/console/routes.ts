import { basename } from "node:path";
import { type Context, Hono } from "hono";
import type { Portal } from "../../../portal/portal.js";
import type { CheckoutContext } from "../../../tools/tool-context.js";
import type { BearerEnv } from "../bearers.js";
import { answerRequest, readRequest } from "./approvals.js";
import { download, listArtifacts, readArtifact, versionsOf } from "./artifacts.js";
import { sendAsset } from "./assets.js";
import { readSteering, readTool, readTools } from "./catalog.js";
import { readStep, readTimeline, restore } from "./checkpoints.js";
import { streamLiveState } from "./events.js";
import { LiveStatePoller } from "./live-state.js";
import { displayJson, errorResponse, notFound, sendJson } from "./reply.js";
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
export function consoleRoutes(portal: Portal): { pages: Hono; api: Hono<BearerEnv> } {
  const tickets = new Tickets();
  const pages = new Hono()
    .get("/", (c) => sendAsset(c, "index.html"))
    .get("/assets/:name", (c) => sendAsset(c, c.req.param("name")))
    .get("/view/:ticket", (c) => view(c, portal, tickets));

  const { store } = portal;
  const poller = new LiveStatePoller(portal);
  const readWork = workReader(portal);
  const readTask = taskReader(portal);
  const idOf = (c: Context) => c.req.param("id") ?? "";
  const json =
    (read: (c: Context<BearerEnv>, context: CheckoutContext) => unknown) => async (c: Context<BearerEnv>) => {
      const context = await portal.context();
      return sendJson(displayJson(await read(c, context), context.mask));
    };

  const reads: Record<string, Parameters<typeof json>[0]> = {
    "/session": (c, { taskServices }): Session => ({
      repository: basename(taskServices.repository.main),
      name: c.var.bearer.identity.name ?? null,
    }),
    "/approvals/:id": (c) => readRequest(portal, idOf(c)),
    "/work": readWork,
    "/tasks/:id": (c) => readTask(idOf(c)),
    "/tasks/:id/checkpoints": (c, context) => readTimeline(context, idOf(c), c.req.query("limit")),
    "/tasks/:id/checkpoints/:checkpoint": (c) => readStep(portal, idOf(c), c.req.param("checkpoint") ?? ""),
    "/traces": (c) => readTraces(store, c.req.query()),
    "/traces/:id": async (c) => (await store.traces.get(idOf(c))) ?? Promise.reject(notFound("trace")),
    "/usage": (c) => readChart(store, c.req.query()),
    "/artifacts": (c) => listArtifacts(store, c.req.query()),
    "/artifacts/:id": (c) => readArtifact(portal, tickets, idOf(c)),
    "/artifacts/:id/versions": (c) => versionsOf(portal, idOf(c)),
    "/tools": (c, context) => readTools(context, c.req.query()),
    "/tools/:id": (c, context) => readTool(context, idOf(c)),
    "/steering": (c) => readSteering(portal, c.req.query("task")),
  };
  const bodyOf = (c: Context): Promise<unknown> => c.req.json().catch(() => undefined);
  const changes: typeof reads = {
    "/approvals/:id": async (c) => answerRequest(portal, idOf(c), await bodyOf(c), c.var.bearer.identity.name),
    "/tasks/:id/checkpoints": async (c) => restore(portal, idOf(c), await bodyOf(c), c.var.bearer.caller),
  };

  const api = new Hono<BearerEnv>();
  for (const [path, read] of Object.entries(reads)) api.get(path, json(read));
  for (const [path, change] of Object.entries(changes)) api.post(path, json(change));
  api
    .get("/artifacts/:id/content", (c) => download(portal, idOf(c)))
    .get("/events", (c) => streamLiveState(c, poller))
    .get("/pulse", async () => sendJson(await poller.current()))
    .onError(async (error) => errorResponse(error, (await portal.context()).mask));
  return { pages, api };
}
