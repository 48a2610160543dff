import { type Context, Hono, type MiddlewareHandler } from "hono";
import { cors } from "hono/cors";
import { tryParseJson } from "../../../base/formats/json.js";
import type { Store } from "../../../store/records.js";
import type { BearerEnv } from "../bearers.js";
import { limitBody } from "../body.js";
import { HttpError } from "../http-error.js";
import { LIMITS } from "../limits.js";
import { authorization } from "./authorization.js";
import { AUTH_METHODS, GRANT_TYPES, register } from "./clients.js";
import { type Issuer, SCOPE } from "./issuer.js";
import { errorFields, Refusal } from "./refusal.js";
import { revoke, tokenEndpoint } from "./token-endpoint.js";

const RESOURCE_METADATA = "/.well-known/oauth-protected-resource";

/** Authorization server metadata (RFC 8414). */
const serverMetadata = (origin: string) => ({
  issuer: origin,
  authorization_endpoint: `${origin}/oauth/authorize`,
  token_endpoint: `${origin}/oauth/token`,
  registration_endpoint: `${origin}/oauth/register`,
  revocation_endpoint: `${origin}/oauth/revoke`,
  scopes_supported: [SCOPE],
  response_types_supported: ["code"],
  response_modes_supported: ["query"],
  grant_types_supported: GRANT_TYPES,
  token_endpoint_auth_methods_supported: AUTH_METHODS,
  revocation_endpoint_auth_methods_supported: AUTH_METHODS,
  code_challenge_methods_supported: ["S256"],
  authorization_response_iss_parameter_supported: true,
  client_id_metadata_document_supported: true,
});

/** Protected resource metadata (RFC 9728). */
const resourceMetadata = (origin: string, path: string) => ({
  resource: origin + path,
  resource_name: "toolcrib",
  authorization_servers: [origin],
  scopes_supported: [SCOPE],
  bearer_methods_supported: ["header"],
});

/** Sends an error in OAuth's form, or as plain text to a person's browser. A stranger gets no details of a failure. */
function errorResponse(error: Error, c: Context): Response {
  const isKnown = error instanceof HttpError;
  const status = isKnown ? error.status : 503;
  const text = isKnown
    ? `${error.message} ${error.next}`.trim()
    : "The portal's store does not answer. Try again shortly; toolcrib doctor on the server says why.";
  const headers = {
    "x-content-type-options": "nosniff",
    ...(status === 401 && { "www-authenticate": 'Basic realm="toolcrib"' }),
  };
  if (c.req.path === "/oauth/authorize")
    return new Response(`toolcrib cannot connect this client.\n\n${text}\n`, { status, headers });
  const fallback = isKnown ? "invalid_request" : "temporarily_unavailable";
  return Response.json(errorFields(error instanceof Refusal ? error.reason : fallback, text), { status, headers });
}

/** OAuth's routes. `open` needs no token and takes requests from any origin, and `consent` is for approvers. */
export function oauthRoutes(store: Store, issuer: Issuer, privateHosts: string[]) {
  const { start, consent } = authorization(store.oauth, issuer, privateHosts);

  const noStore: MiddlewareHandler = async (c, next) => {
    issuer.require(c);
    await next();
    c.header("cache-control", "no-store");
  };
  const open = new Hono<BearerEnv>();
  for (const path of ["/.well-known/*", "/oauth/token", "/oauth/register", "/oauth/revoke"]) open.use(path, cors());
  open
    .get(RESOURCE_METADATA, (c) => c.json(resourceMetadata(issuer.require(c), "")))
    .get(`${RESOURCE_METADATA}/mcp`, (c) => c.json(resourceMetadata(issuer.require(c), "/mcp")))
    .get("/.well-known/oauth-authorization-server", (c) => c.json(serverMetadata(issuer.require(c))))
    // Clients try several addresses here, and move on to the next one after a 404.
    .get("/.well-known/*", (c) => c.notFound())
    .use("/oauth/*", noStore, limitBody(LIMITS.oauthBodyBytes))
    .get("/oauth/authorize", start)
    .post("/oauth/register", async (c) => c.json(await register(store.oauth, tryParseJson(await c.req.text())), 201))
    .post("/oauth/token", tokenEndpoint(store, issuer))
    .post("/oauth/revoke", (c) => revoke(c, store))
    .all("/oauth/*", (c) => c.notFound())
    .onError(errorResponse);

  /** What a 401 adds to its `WWW-Authenticate` header, so that a client finds out where to get a token. */
  function challenge(c: Context): string | undefined {
    const origin = issuer.originFor(c.req.header("host"));
    const error = c.req.header("authorization") ? ', error="invalid_token"' : "";
    const path = c.req.path === "/mcp" ? "/mcp" : "";
    return origin && `resource_metadata="${origin}${RESOURCE_METADATA}${path}", scope="${SCOPE}"${error}`;
  }

  return { open, consent, challenge };
}
