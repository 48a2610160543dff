import { Hono } from "hono";
import type { Portal } from "../../portal/portal.js";
import { api } from "./api.js";
import { acceptTokens, type BearerEnv } from "./bearers.js";
import { Calls } from "./calls.js";
import { health } from "./health.js";
import { McpEndpoint } from "./mcp.js";
import { openApiDocument } from "./openapi.js";
import type { Service } from "./server.js";

/** What `serve --http` adds to the console: stored tokens, the health check, MCP and the HTTP API. */
export function teamService(portal: Portal, closing: AbortSignal): Service {
  const calls = new Calls(portal, closing);
  const mcp = new McpEndpoint(portal, calls);
  return {
    authenticate: acceptTokens(portal.store.tokens, closing),
    publicRoutes: health(portal.store),
    tokenRoutes: new Hono<BearerEnv>()
      .all("/mcp", (c) => mcp.handle(c))
      .get("/openapi.json", (c) => c.json(openApiDocument()))
      .route("/v1", api(calls)),
    drain: (force) => calls.drain(force),
    endStreams: () => mcp.close(),
  };
}
