import * as z from "zod";
import { randomHex, sha256 } from "../../../base/hash.js";
import { isLoopbackHost, webUrl } from "../../../base/network/addresses.js";
import { clip } from "../../../base/text.js";
import type { OAuthClient, OAuthRecords } from "../../../store/oauth.js";
import { LIMITS } from "../limits.js";
import { newToken } from "../tokens.js";
import { isSecure, SCOPE } from "./issuer.js";
import { Refusal } from "./refusal.js";

export const AUTH_METHODS = ["none", "client_secret_basic", "client_secret_post"];
export const GRANT_TYPES = ["authorization_code", "refresh_token"];
export const REDIRECT_RULE = "A redirect address must be https, or http on localhost, with no user name or fragment.";

export function isRedirectUri(text: string): boolean {
  const url = /^https?:\/\/[!-~]+$/i.test(text) ? webUrl(text) : undefined;
  return url !== undefined && isSecure(url) && !url.username && !url.password && !/[#\\]/.test(text);
}

/** Addresses must match exactly, except for the port on loopback, which a program picks anew each time (RFC 8252). */
export function mayRedirectTo({ redirectUris }: Pick<OAuthClient, "redirectUris">, uri: string): boolean {
  if (!isRedirectUri(uri)) return false;
  const comparable = (text: string) =>
    isLoopbackHost(new URL(text).hostname) ? text.replace(/^(http:\/\/[^/?]+?):\d+(?=[/?]|$)/, "$1") : text;
  return redirectUris.some((registered) => comparable(registered) === comparable(uri));
}

const Metadata = z.object({
  client_id: z.string().nullish(),
  client_name: z.string().nullish(),
  redirect_uris: z.array(z.string()).max(20),
  token_endpoint_auth_method: z.string().nullish(),
  token_endpoint_auth_methods_supported: z.array(z.string()).nullish(),
});

/** Reads what a client says of itself. Redirect addresses that cannot be used, such as an app's own scheme, are left out. */
export function readMetadata(json: unknown) {
  const { data, error } = Metadata.safeParse(json);
  if (!data) {
    const problems = error.issues.slice(0, 3).map(({ path, message }) => `${path.join(".") || "JSON"}: ${message}`);
    throw new Refusal("invalid_client_metadata", `The client's metadata is not valid (${problems.join("; ")}).`);
  }
  const redirectUris = data.redirect_uris.filter(isRedirectUri);
  if (redirectUris.length === 0) throw new Refusal("invalid_redirect_uri", REDIRECT_RULE);
  return { ...data, redirectUris, name: clip(data.client_name?.replace(/\s+/g, " ").trim() ?? "", 100) };
}

/** Dynamic client registration (RFC 7591). Anyone may do it, so the clients that nobody let in are few and expire. */
export async function register(records: OAuthRecords, json: unknown): Promise<object> {
  const { name, redirectUris, token_endpoint_auth_method } = readMetadata(json);
  const method = token_endpoint_auth_method ?? "client_secret_basic";
  if (!AUTH_METHODS.includes(method))
    throw new Refusal(
      "invalid_client_metadata",
      `token_endpoint_auth_method must be one of ${AUTH_METHODS.join(", ")}.`,
    );
  const secret = method === "none" ? undefined : newToken();
  const createdAt = Date.now();
  const client: OAuthClient = {
    id: randomHex(),
    name: name || "Unnamed client",
    kind: "dynamic",
    redirectUris,
    secretHash: secret ? sha256(secret) : null,
    createdAt,
    expiresAt: createdAt + LIMITS.unusedClientMs,
  };
  await records.addClient(client, LIMITS.unusedClients);
  return {
    client_id: client.id,
    client_id_issued_at: Math.floor(createdAt / 1000),
    ...(secret && { client_secret: secret, client_secret_expires_at: 0 }),
    client_name: client.name,
    redirect_uris: redirectUris,
    token_endpoint_auth_method: method,
    grant_types: GRANT_TYPES,
    response_types: ["code"],
    scope: SCOPE,
  };
}
