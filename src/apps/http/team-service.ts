import { Hono } from "hono";
import type { Portal } from "../../portal/portal.js";
import type { Address } from "./address.js";
import { api } from "./api.js";
import { acceptTokens, type BearerEnv } from "./bearers.js";
import { Calls } from "./calls.js";
import { health } from "./health.js";
import { McpEndpoint } from "./mcp.js";
import { Issuer } from "./oauth/issuer.js";
import { oauthRoutes } from "./oauth/routes.js";
import { findSecret } from "./oauth/token-endpoint.js";
import { openApiDocument } from "./openapi.js";
import type { Service } from "./server.js";

/**
 * What `serve --http` adds to the console: stored tokens, OAuth, the health check, MCP and the HTTP API. `clientHosts`
 * are the private hosts from which an OAuth client's document may be fetched.
 */
export function teamService(portal: Portal, closing: AbortSignal, address: Address, clientHosts: string[]): Service {
  const calls = new Calls(portal, closing);
  const mcp = new McpEndpoint(portal, calls);
  const issuer = new Issuer(address);
  const oauth = oauthRoutes(portal.store, issuer, clientHosts);
  return {
    authenticate: acceptTokens(
      portal.store.tokens,
      (hash) => findSecret(portal.store, issuer, "access", hash),
      closing,
    ),
    openRoutes: oauth.open,
    challenge: oauth.challenge,
    publicRoutes: health(portal.store),
    tokenRoutes: new Hono<BearerEnv>()
      .all("/mcp", (c) => mcp.handle(c))
      .get("/openapi.json", (c) => c.json(openApiDocument()))
      .route("/console/consent", oauth.consent)
      .route("/v1", api(calls)),
    drain: (force) => calls.drain(force),
    endStreams: () => mcp.close(),
  };
}
