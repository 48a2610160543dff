import {
  type AuthProvider,
  auth,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  type StoredOAuthClientInformation,
  type StoredOAuthTokens,
} from "@modelcontextprotocol/client";
import { ToolError } from "../../../base/errors.js";
import { webFetch } from "../../../base/network/fetch.js";
import { userStateFolder } from "../../../base/state-folders.js";
import { Locks } from "../../../store/locks.js";
import type { Address } from "../endpoint.js";
import type { ServerConfig } from "../server-config.js";
import { CredentialFile } from "./credentials.js";
import { refusedTokens } from "./http-transport.js";

const TIMEOUT_MS = 20_000;

export interface Login {
  redirectUrl: string;
  client?: StoredOAuthClientInformation | undefined;
  tokens?: StoredOAuthTokens | undefined;
  discovery?: OAuthDiscoveryState | undefined;
}

/** Logins are stored by URL, not by name, so a repository cannot redirect a token by reusing a server's name. */
export const loginFile = ({ url }: Address) => new CredentialFile<Login>(`login ${url.href}`);

export const needsLogin = ({ name }: ServerConfig): ToolError =>
  new ToolError("UNAVAILABLE", "it needs a login", {
    next: `Ask the user to run \`toolcrib login ${name}\` in a terminal.`,
  });

export const fetchWithTimeout = (url: string | URL, init?: RequestInit) =>
  webFetch(url, { ...init, signal: AbortSignal.timeout(TIMEOUT_MS) });

/** Adapts `login` to the SDK's OAuth interface. The SDK updates `login` in place as the flow proceeds. */
export function providerOf(login: Partial<Login>, redirect: (url: URL) => void, state?: string): OAuthClientProvider {
  let verifier = "";
  return {
    redirectUrl: login.redirectUrl,
    clientMetadata: {
      client_name: "toolcrib",
      redirect_uris: [login.redirectUrl ?? ""],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
      token_endpoint_auth_method: "none",
    },
    sdkLogger: {},
    ...(state && { state: () => state }),
    clientInformation: () => login.client,
    saveClientInformation: (client) => void Object.assign(login, { client }),
    tokens: () => login.tokens,
    saveTokens: (tokens) => void Object.assign(login, { tokens }),
    discoveryState: () => login.discovery,
    saveDiscoveryState: (discovery) => void Object.assign(login, { discovery }),
    codeVerifier: () => verifier,
    saveCodeVerifier(value) {
      verifier = value;
    },
    redirectToAuthorization: redirect,
  };
}

/**
 * Renews a refused access token. A refresh token may work only once, so this holds a lock across portals, and a portal
 * that comes second uses the token that the first one got.
 */
async function renew(config: ServerConfig, address: Address, refused: string | undefined): Promise<void> {
  const file = loginFile(address);
  const locks = new Locks(userStateFolder());
  const renewUnderLock = async () => {
    const login = file.read();
    if (login.tokens && login.tokens.access_token !== refused) return;
    if (!login.tokens?.refresh_token) throw needsLogin(config);
    const reply = await auth(
      providerOf(login, () => {}),
      { serverUrl: address.url, fetchFn: fetchWithTimeout },
    ).catch((error: unknown) => (error instanceof ToolError ? Promise.reject(error) : undefined));
    if (reply === "AUTHORIZED") return file.write(login);
    const { next } = needsLogin(config);
    throw new ToolError("UNAVAILABLE", "its login could not be renewed", { next });
  };
  if (!refused && !file.read().tokens) throw needsLogin(config);
  await locks.hold(file.path, renewUnderLock).finally(() => locks.close());
}

/**
 * Supplies the stored token, and renews it if it is refused. Undefined if the config sets its own Authorization header.
 */
export function tokensFor(config: ServerConfig, address: Address, secrets: string[]): AuthProvider | undefined {
  if (Object.keys(address.headers).some((name) => name.toLowerCase() === "authorization")) return undefined;
  const file = loginFile(address);
  return {
    async token() {
      const last = file.read().tokens?.access_token;
      if (last && !secrets.includes(last)) secrets.push(last);
      return last;
    },
    onUnauthorized: ({ response }) => renew(config, address, refusedTokens.get(response)),
  };
}
