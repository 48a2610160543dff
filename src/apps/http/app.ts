import { type Context, Hono, type MiddlewareHandler } from "hono";
import { HTTPException } from "hono/http-exception";
import { toToolError } from "../../base/errors.js";
import { type Address, createSiteChecks } from "./address.js";
import type { Authenticate, BearerEnv } from "./bearers.js";
import { limitBody } from "./body.js";
import type { Repositories } from "./console/repositories.js";
import { consoleRoutes } from "./console/routes.js";
import { HttpError, refusalResponse, shuttingDown } from "./http-error.js";
import { LIMITS } from "./limits.js";

export interface Site {
  repositories: Repositories;
  address: Address;
  authenticate: Authenticate;
  closing: AbortSignal;
  /** Routes to serve besides the console's. `publicRoutes` need no token, and `tokenRoutes` do. */
  publicRoutes?: Hono;
  tokenRoutes?: Hono<BearerEnv>;
  /** Routes that need no token, and that the pages of any origin may call. */
  openRoutes?: Hono<BearerEnv>;
  /** More parameters for the `WWW-Authenticate` header of a 401. */
  challenge?: (c: Context) => string | undefined;
}

/** Paths that a sandboxed iframe, whose Origin is "null", may fetch. They need no token and change nothing. */
const FRAME_PATHS = /^\/($|assets\/|view\/)/;

const approversOnly: MiddlewareHandler<BearerEnv> = (c, next) => {
  if (c.var.bearer.identity.role === "approver") return next();
  const step = "A person makes one with toolcrib token create NAME --approver.";
  throw new HttpError(403, "DENIED", "The console needs an approver's token, and this is an agent's.", step);
};

/** Builds the Hono app. Order matters: every route after the token check needs a token, as does any unknown path. */
export function createApp({
  repositories,
  address,
  authenticate,
  closing,
  publicRoutes,
  tokenRoutes,
  openRoutes,
  challenge,
}: Site): Hono<BearerEnv> {
  const checks = createSiteChecks(address);
  const { pages, api } = consoleRoutes(repositories);
  const app = new Hono<BearerEnv>();

  app.use((c, next) => {
    checks.host(c.req.header("host"));
    if (closing.aborted) throw shuttingDown();
    return next();
  });
  if (openRoutes) app.route("/", openRoutes);
  app.use((c, next) => {
    const host = c.req.header("host");
    const origin = c.req.header("origin");
    if (!(origin === "null" && c.req.method === "GET" && FRAME_PATHS.test(c.req.path))) checks.origin(origin, host);
    return next();
  });
  if (publicRoutes) app.route("/", publicRoutes);
  app.route("/", pages);

  app.use(async (c, next) => {
    c.set("replyClosed", new Promise((resolve) => c.env.outgoing.once("close", resolve)));
    // The token is never read from a cookie, because a browser sends a host's cookies to all of that host's ports.
    const secret = /^Bearer +(\S+)$/i.exec(c.req.header("authorization") ?? "")?.[1];
    c.set("bearer", await authenticate(secret));
    await next();
  });
  app.use("/console/*", approversOnly);
  app.use(limitBody(LIMITS.bodyBytes));
  if (tokenRoutes) app.route("/", tokenRoutes);
  app.route("/console", api);

  app.notFound(() => {
    const next = tokenRoutes
      ? "MCP is at /mcp, and /openapi.json describes the rest."
      : "This is only a console. toolcrib serve --http serves MCP and the API.";
    return refusalResponse(new HttpError(404, "NOT_FOUND", "Nothing is served for that method and path.", next));
  });
  app.onError((error, c) => {
    if (error instanceof HTTPException) return error.getResponse();
    const response = refusalResponse(toToolError(error));
    const parameters = response.status === 401 && challenge?.(c);
    if (parameters) response.headers.append("www-authenticate", parameters);
    return response;
  });
  return app;
}
