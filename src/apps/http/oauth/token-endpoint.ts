import { setTimeout } from "node:timers/promises";
import OAuth2Server from "@node-oauth/oauth2-server";
import type { Context } from "hono";
import { canonicalJson } from "../../../base/formats/json.js";
import { sha256 } from "../../../base/hash.js";
import type { Token } from "../../../store/access.js";
import type { OAuthSecret } from "../../../store/oauth.js";
import type { Store } from "../../../store/records.js";
import { LIMITS } from "../limits.js";
import { newToken } from "../tokens.js";
import { GRANT_TYPES } from "./clients.js";
import { type Issuer, SCOPE } from "./issuer.js";
import { type Fields, Refusal, readParameters } from "./refusal.js";

const REFRESH_WAIT_MS = 1000;

type Model = Omit<OAuth2Server.AuthorizationCodeModel & OAuth2Server.RefreshTokenModel, "saveAuthorizationCode">;

/** Finds a code, access token or refresh token by its hash, if it is still valid and was issued for this server. */
export async function findSecret({ oauth }: Store, issuer: Issuer, kind: OAuthSecret["kind"], hash: string) {
  const found = await oauth.find(hash);
  return found?.secret.kind === kind && found.token.audience === issuer.audience ? found : undefined;
}

/** Connects the library to the store, for one request. What the library calls the user is our token. */
function modelOf(store: Store, issuer: Issuer, redirectUri: string | undefined): Model {
  const grantOf = (token: Token) => ({ client: { id: token.client ?? "", grants: [] }, user: token, scope: [SCOPE] });

  /** A secret that is used twice has been copied. Either user may be the thief, so the whole token ends. */
  async function spend(secret: string, { name }: OAuth2Server.User): Promise<boolean> {
    const isFirstUse = await store.oauth.spend(sha256(secret));
    if (!isFirstUse) await store.tokens.remove(name);
    return isFirstUse;
  }

  return {
    async getClient(id, secret) {
      const client = await store.oauth.client(id);
      const isGenuine = client && (client.secretHash === null || client.secretHash === sha256(secret ?? ""));
      return isGenuine && { id, grants: GRANT_TYPES };
    },

    async getAuthorizationCode(authorizationCode) {
      const found = await findSecret(store, issuer, "code", sha256(authorizationCode));
      // The redirect address is compared here, because OAuth 2.1 lets a client leave it out and the library does not.
      if (!found || (redirectUri !== undefined && redirectUri !== found.secret.redirectUri)) return undefined;
      const pkce = { codeChallenge: found.secret.challenge ?? "", codeChallengeMethod: "S256" };
      const expiresAt = new Date(found.secret.expiresAt);
      return { authorizationCode, expiresAt, redirectUri: "", ...pkce, ...grantOf(found.token) };
    },
    revokeAuthorizationCode: ({ authorizationCode, user }) => spend(authorizationCode, user),

    async getRefreshToken(refreshToken) {
      const found = await findSecret(store, issuer, "refresh", sha256(refreshToken));
      return found && { refreshToken, ...grantOf(found.token) };
    },
    revokeToken: ({ refreshToken, user }) => spend(refreshToken, user),

    generateAccessToken: async () => newToken(),
    generateRefreshToken: async () => newToken(),
    // Access tokens are checked in bearers.ts, with all other tokens.
    getAccessToken: async () => undefined,

    async saveToken(issued, client, user) {
      const { accessToken, refreshToken } = issued;
      const isIssued = await store.oauth.issue(user.hash, [
        { kind: "access", hash: sha256(accessToken), token: user.hash, expiresAt: Date.now() + LIMITS.accessMs },
        { kind: "refresh", hash: sha256(refreshToken), token: user.hash, expiresAt: Date.now() + LIMITS.refreshMs },
      ]);
      if (!isIssued) throw new OAuth2Server.InvalidGrantError("The token has been revoked.");
      return { ...issued, accessToken, client, user };
    },
  };
}

async function exchange(store: Store, issuer: Issuer, headers: Fields, body: Fields): Promise<object> {
  const fault = issuer.faultIn(body.resource);
  if (fault) throw fault;
  const server = new OAuth2Server({
    model: modelOf(store, issuer, body.redirect_uri),
    accessTokenLifetime: LIMITS.accessMs / 1000,
    requirePKCE: true,
    // This lets public clients in. `getClient` demands the secret of every client that has one.
    requireClientAuthentication: { authorization_code: false, refresh_token: false },
  });
  const request = new OAuth2Server.Request({ method: "POST", headers, query: {}, body });
  const response = new OAuth2Server.Response();
  await server.token(request, response).catch((error: OAuth2Server.OAuthError) => {
    throw error.code < 500 ? new Refusal(error.name, error.message, "") : error;
  });
  return response.body;
}

/**
 * Exchanges an authorization code or a refresh token for a new access token and a new refresh token.
 *
 * A client whose parallel calls all get a 401 sends the same refresh for each, which must not count as a replay. So a
 * refresh waits for a moment, and identical requests that arrive before it is answered share its answer. If all of them
 * have hung up by then, the refresh token is not spent, so that the client can try again.
 */
export function tokenEndpoint(store: Store, issuer: Issuer): (c: Context) => Promise<Response> {
  const refreshes = new Map<string, { callers: AbortSignal[]; shared: Promise<object> }>();
  return async (c) => {
    // There is only one scope, so whatever the client asks for is ignored.
    const { scope: _scope, ...body } = readParameters(await c.req.text());
    const answer = () => exchange(store, issuer, c.req.header(), body);
    if (body.grant_type !== "refresh_token") return c.json(await answer());
    const key = canonicalJson({ body, credentials: c.req.header("authorization") ?? "" });
    const callers = refreshes.get(key)?.callers ?? [];
    callers.push(c.req.raw.signal);
    const shared =
      refreshes.get(key)?.shared ??
      setTimeout(REFRESH_WAIT_MS)
        .then(() => (callers.every(({ aborted }) => aborted) ? {} : answer()))
        .finally(() => refreshes.delete(key));
    refreshes.set(key, { callers, shared });
    return c.json(await shared);
  };
}

/**
 * Token revocation (RFC 7009), which a client uses when a person disconnects it. Having an access or refresh token is
 * proof enough: whoever has one could do worse than end it.
 */
export async function revoke(c: Context, { oauth, tokens }: Store): Promise<Response> {
  const { token } = readParameters(await c.req.text());
  if (!token) throw new Refusal("invalid_request", "The parameter token is missing.", "");
  const found = await oauth.find(sha256(token));
  if (found && found.secret.kind !== "code") await tokens.remove(found.token.name);
  return c.body(null);
}
