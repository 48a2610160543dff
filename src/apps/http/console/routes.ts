import { type Context, Hono } from "hono";
import { currentUser } from "../../../portal/approvals/answers.js";
import type { Store } from "../../../store/records.js";
import type { CheckoutContext } from "../../../tools/tool-context.js";
import { installedHosts } from "../../run/requirements.js";
import type { BearerEnv } from "../bearers.js";
import { act } from "./actions.js";
import { answerRequest, readRequest } from "./approvals.js";
import { download, listArtifacts, readArtifact, versionsOf } from "./artifacts.js";
import { sendAsset } from "./assets.js";
import { readSteering, readTool, readTools } from "./catalog.js";
import { readStep, readTimeline, restore } from "./checkpoints.js";
import { streamLiveState } from "./events.js";
import { readGrants, revoke } from "./grants.js";
import { LiveStatePoller } from "./live-state.js";
import { displayJson, errorResponse, notFound, sendJson } from "./reply.js";
import type { Repositories, Served } from "./repositories.js";
import { answer, readFiles, sendReview } from "./review.js";
import { newTask, readRunDetail, stop } from "./runs.js";
import { readChart, readTraces } from "./traces.js";
import { view } from "./view.js";
import type { Session } from "./wire.js";
import { joinWork } from "./work.js";

type Handler = (c: Context<BearerEnv>, served: Served, context: CheckoutContext) => unknown;

/** How to look for the record that a path's id names, by the path's first part. */
const RECORDS: Record<string, (store: Store, id: string) => Promise<unknown>> = {
  tasks: (store, id) => store.tasks.get(id),
  approvals: (store, id) => store.approvals.get(id),
  questions: (store, id) => store.questions.get(id),
  traces: (store, id) => store.traces.get(id),
  artifacts: (store, id) => store.artifacts.find(id, null),
};

const idOf = (c: Context) => c.req.param("id") ?? "";
const choiceOf = (c: Context) => c.req.query("repository") || c.req.header("x-repository") || undefined;
const bodyOf = (c: Context): Promise<unknown> => c.req.json().catch(() => undefined);
const personOf = (c: Context<BearerEnv>) => c.var.bearer.identity.name ?? currentUser();

const CHANGES: Record<string, Handler> = {
  "/approvals/:id": async (c, { portal }) => answerRequest(portal, idOf(c), await bodyOf(c), personOf(c)),
  "/questions/:id": async (c, { portal }) => answer(portal, idOf(c), await bodyOf(c), personOf(c)),
  "/tasks": async (c, { portal }) => newTask(portal, await bodyOf(c), c.var.bearer.caller),
  "/tasks/:id/run/stop": (c, _served, context) => stop(context, idOf(c)),
  "/tasks/:id/messages": async (c, { portal }) => sendReview(portal, idOf(c), await bodyOf(c), personOf(c)),
  "/tasks/:id/actions": async (c, { portal }) => act(portal, idOf(c), await bodyOf(c), c.var.bearer.caller),
  "/tasks/:id/checkpoints": async (c, { portal }) => restore(portal, idOf(c), await bodyOf(c), c.var.bearer.caller),
};

const READS: Record<string, Handler> = {
  "/approvals/:id": (c, { portal }) => readRequest(portal, idOf(c)),
  "/questions/:id": async (c, { portal }) =>
    (await portal.store.questions.get(idOf(c))) ?? Promise.reject(notFound("question")),
  "/tasks/:id": (c, { readTask }) => readTask(idOf(c)),
  "/tasks/:id/title": async (c, { portal }) => ({ title: (await portal.store.tasks.get(idOf(c)))?.title ?? idOf(c) }),
  "/hosts": (_c, { path }) => installedHosts(path),
  "/tasks/:id/run": (c, _served, context) => readRunDetail(context, idOf(c), c.req.query("limit")),
  "/tasks/:id/diff": (c, { portal }) => readFiles(portal, idOf(c), c.req.query()),
  "/tasks/:id/checkpoints": (c, _served, context) => readTimeline(context, idOf(c), c.req.query("limit")),
  "/tasks/:id/checkpoints/:checkpoint": (c, { portal }) => readStep(portal, idOf(c), c.req.param("checkpoint") ?? ""),
  "/traces": (c, { portal }) => readTraces(portal.store, c.req.query()),
  "/traces/:id": async (c, { portal }) => (await portal.store.traces.get(idOf(c))) ?? Promise.reject(notFound("trace")),
  "/usage": (c, { portal }) => readChart(portal.store, c.req.query()),
  "/artifacts": (c, { portal }) => listArtifacts(portal.store, c.req.query()),
  "/artifacts/:id": (c, { portal, tickets }) => readArtifact(portal, tickets, idOf(c)),
  "/artifacts/:id/versions": (c, { portal }) => versionsOf(portal, idOf(c)),
  "/tools": (c, _served, context) => readTools(context, c.req.query()),
  "/tools/:id": (c, _served, context) => readTool(context, idOf(c)),
  "/steering": (c, { portal }) => readSteering(portal, c.req.query("task")),
};

/**
 * The console's routes. `pages` needs no token. `api` is mounted at `/console`, behind the check for an approver's
 * token, and issues the tickets that `/view/:ticket` accepts.
 */
export function consoleRoutes(repositories: Repositories): { pages: Hono; api: Hono<BearerEnv> } {
  const pages = new Hono()
    .get("/", (c) => sendAsset(c, "index.html"))
    .get("/assets/:name", (c) => sendAsset(c, c.req.param("name")))
    .get("/view/:ticket", (c) => {
      const { portal, tickets } =
        repositories.list().find((served) => served.tickets.artifactOf(c.req.param("ticket"))) ?? repositories.home;
      return view(c, portal, tickets);
    });

  /** The repository that a request is about: that of the record or the task which it names, or else the picked one. */
  function servedFor(c: Context, path: string): Promise<Served> {
    const task = c.req.query("task");
    const [id, find] = idOf(c) ? [idOf(c), RECORDS[path.split("/")[1] ?? ""]] : [task, RECORDS.tasks];
    return repositories.find(choiceOf(c), id && find ? (store) => find(store, id) : undefined);
  }
  const json = (path: string, handle: Handler) => async (c: Context<BearerEnv>) => {
    const served = await servedFor(c, path);
    const context = await served.portal.context();
    return sendJson(displayJson(await handle(c, served, context), context.mask));
  };

  const poller = new LiveStatePoller(repositories);
  const reads: typeof READS = {
    ...READS,
    "/session": (c): Session => ({
      repository: repositories.list()[0].name,
      usual: repositories.usual,
      name: c.var.bearer.identity.name ?? null,
    }),
    "/work": (c) => joinWork(repositories.picked(choiceOf(c))),
    "/grants": (c) => readGrants(repositories.picked(choiceOf(c))),
  };
  const changes: typeof READS = { ...CHANGES, "/grants/:id/revocation": (c) => revoke(repositories.list(), idOf(c)) };
  const api = new Hono<BearerEnv>();
  for (const [path, read] of Object.entries(reads)) api.get(path, json(path, read));
  for (const [path, change] of Object.entries(changes)) api.post(path, json(path, change));
  api
    .get("/artifacts/:id/content", async (c) => download((await servedFor(c, "/artifacts")).portal, idOf(c)))
    .get("/events", (c) => streamLiveState(c, poller))
    .get("/pulse", async () => sendJson(await poller.current()))
    .onError(async (error) => errorResponse(error, (await repositories.list()[0].portal.context()).mask));
  return { pages, api };
}
