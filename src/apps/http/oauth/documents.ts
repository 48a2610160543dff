import { messageOf } from "../../../base/errors.js";
import { tryParseJson } from "../../../base/formats/json.js";
import { webUrl } from "../../../base/network/addresses.js";
import type { OAuthClient } from "../../../store/oauth.js";
import { readMetadata } from "./clients.js";
import { fetchPublic } from "./public-fetch.js";
import { Refusal } from "./refusal.js";

const MAX_CACHE_SECONDS = 3600;

/** Whether a client's id is the address of its Client ID Metadata Document. */
export function isDocumentId(id: string): boolean {
  const url = webUrl(id);
  // An address that URL rewrites, as it does /a/../b, could be shown as one thing and fetched as another.
  return url?.protocol === "https:" && url.pathname !== "/" && id === url.origin + url.pathname + url.search;
}

function refused(id: string, reason: string): Refusal {
  const next = "Try again, or register the client with toolcrib token register.";
  return new Refusal("invalid_request", `The client's document at ${id} cannot be used: ${reason}.`, next);
}

function readDocument(id: string, text: string): OAuthClient {
  const metadata = readMetadata(tryParseJson(text));
  const { name, redirectUris } = metadata;
  // ChatGPT prefers private_key_jwt, but also lists none, and uses the method that the server offers.
  const methods = metadata.token_endpoint_auth_methods_supported ?? [metadata.token_endpoint_auth_method ?? "none"];
  if (metadata.client_id !== id) throw refused(id, "its client_id is not that address");
  if (!name) throw refused(id, "it has no client_name");
  if (!methods.includes("none")) throw refused(id, "it does not offer the authentication method none");
  return { id, name, kind: "document", redirectUris, secretHash: null, createdAt: Date.now(), expiresAt: null };
}

/** Returns a function that gets a client from its document, which is cached for as long as its server allows. */
export function clientDocuments(privateHosts: string[]): (id: string) => Promise<OAuthClient> {
  const cache = new Map<string, { client: OAuthClient; expiresAt: number }>();
  return async (id) => {
    for (const [key, { expiresAt }] of cache) if (expiresAt <= Date.now()) cache.delete(key);
    const cached = cache.get(id);
    if (cached) return cached.client;
    const { text, cacheControl } = await fetchPublic(new URL(id), privateHosts).catch((error: unknown) => {
      throw refused(id, messageOf(error));
    });
    const client = readDocument(id, text);
    const seconds = /no-store|no-cache/i.test(cacheControl)
      ? 0
      : Number(/\bmax-age=(\d+)/i.exec(cacheControl)?.[1] ?? 0);
    cache.set(id, { client, expiresAt: Date.now() + Math.min(seconds, MAX_CACHE_SECONDS) * 1000 });
    return client;
  };
}
