import { type Context, Hono } from "hono";
import * as z from "zod";
import { randomHex, sha256 } from "../../../base/hash.js";
import { isLoopbackHost } from "../../../base/network/addresses.js";
import { printable } from "../../../base/text.js";
import type { OAuthClient, OAuthRecords } from "../../../store/oauth.js";
import type { BearerEnv } from "../bearers.js";
import { parseInput, sendJson } from "../console/reply.js";
import type { Consent } from "../console/wire.js";
import { LIMITS } from "../limits.js";
import { newToken } from "../tokens.js";
import { mayRedirectTo } from "./clients.js";
import { clientDocuments, isDocumentId } from "./documents.js";
import type { Issuer } from "./issuer.js";
import { errorFields, type Fields, Refusal, readParameters } from "./refusal.js";

const queryOf = (c: Context): Fields => readParameters(new URL(c.req.url).search);

function requireRedirect(client: OAuthClient, { redirect_uri = "" }: Fields): URL {
  if (mayRedirectTo(client, redirect_uri)) return new URL(redirect_uri);
  throw new Refusal("invalid_request", "The redirect_uri is missing, or is not one that this client registered.");
}

/** What is wrong with an authorization request, apart from its client and its redirect address. */
function faultIn(query: Fields, issuer: Issuer): Refusal | undefined {
  if (query.response_type !== "code") return new Refusal("unsupported_response_type", "response_type must be code.");
  if (query.code_challenge_method !== "S256" || !/^[\w-]{43}$/.test(query.code_challenge ?? ""))
    return new Refusal("invalid_request", "PKCE is required: send a code_challenge, with code_challenge_method S256.");
  return issuer.faultIn(query.resource);
}

/** A name such as `claude-3f9a1c`. The random part keeps a client from passing for another token in traces. */
function tokenNameFor({ name }: OAuthClient): string {
  const words = name.toLowerCase().match(/[a-z\d]+/g) ?? ["client"];
  return `${words.join("-").slice(0, 30)}-${randomHex().slice(0, 6)}`;
}

/**
 * The authorization endpoint, and the console's routes for consent. A request is not stored: it travels in the console
 * page's address, and is checked again when an approver reads it and answers it. So a stranger can make the server
 * neither keep a request nor fetch a client's document.
 */
export function authorization(records: OAuthRecords, issuer: Issuer, privateHosts: string[]) {
  const fromDocument = clientDocuments(privateHosts);

  async function storedClient(id = ""): Promise<OAuthClient> {
    const client = await records.client(id);
    if (client) return client;
    const next = "Remove this server from the client and add it again, so that the client registers anew.";
    throw new Refusal(
      "invalid_request",
      "The client_id is not registered here, and is no document's https address.",
      next,
    );
  }

  /** The address that takes an answer to the client. */
  function answerUrl(c: Context, { redirect_uri = "", state }: Fields, answer: Fields): string {
    const url = new URL(redirect_uri);
    const fields = { ...answer, ...(state && { state }), iss: issuer.require(c) };
    for (const [name, value] of Object.entries(fields)) url.searchParams.set(name, value);
    return url.href;
  }

  async function start(c: Context): Promise<Response> {
    const origin = issuer.require(c);
    const query = queryOf(c);
    const fault = faultIn(query, issuer);
    if (!isDocumentId(query.client_id ?? "")) {
      const client = await storedClient(query.client_id);
      const { hostname } = requireRedirect(client, query);
      // Anyone can register an address, so redirecting there unasked would make this server an open redirector.
      if (fault && (client.kind === "manual" || isLoopbackHost(hostname)))
        return c.redirect(answerUrl(c, query, errorFields(fault.reason, fault.message)));
    }
    if (fault) throw fault;
    return c.redirect(`${origin}/#/connect?${new URLSearchParams(query)}`);
  }

  async function read(c: Context) {
    issuer.require(c);
    const query = queryOf(c);
    const fault = faultIn(query, issuer);
    if (fault) throw fault;
    const id = query.client_id ?? "";
    const client = await (isDocumentId(id) ? fromDocument(id) : storedClient(id));
    return { query, client, redirect: requireRedirect(client, query) };
  }

  async function issueCode(client: OAuthClient, query: Fields, approvedBy: string | undefined): Promise<string> {
    const code = newToken();
    const createdAt = Date.now();
    const expiresAt = createdAt + LIMITS.codeMs;
    // The token's own secret is thrown away, so it can be used only through its access tokens.
    const token = sha256(newToken());
    const details = { client: client.id, audience: issuer.audience, approvedBy, expiresAt };
    const { redirect_uri: redirectUri, code_challenge: challenge } = query;
    await records.consent(
      client,
      { name: tokenNameFor(client), role: "agent", hash: token, createdAt, ...details },
      { hash: sha256(code), kind: "code", token, expiresAt, redirectUri, challenge },
    );
    return code;
  }

  const consent = new Hono<BearerEnv>()
    .get("/", async (c) => {
      const { client, redirect } = await read(c);
      const shown: Consent = {
        name: printable(client.name),
        kind: client.kind,
        id: client.id,
        redirectUri: redirect.href,
        host: redirect.host,
        isLocal: isLoopbackHost(redirect.hostname),
      };
      return sendJson(JSON.stringify(shown));
    })
    .post("/", async (c) => {
      const { allow } = parseInput(z.object({ allow: z.boolean() }), await c.req.json().catch(() => undefined));
      const { client, query } = await read(c);
      const answer = allow
        ? { code: await issueCode(client, query, c.var.bearer.identity.name) }
        : errorFields("access_denied", "The approver did not allow it.");
      return sendJson(JSON.stringify({ location: answerUrl(c, query, answer) }));
    });

  return { start, consent };
}
