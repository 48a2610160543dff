import { once } from "node:events";
import { createServer } from "node:http";
import { auth, extractWWWAuthenticateParams } from "@modelcontextprotocol/client";
import { ToolError } from "../../base/errors.js";
import { randomHex } from "../../base/hash.js";
import { boundPort } from "../../base/network/addresses.js";
import { clip } from "../../base/text.js";
import { unlessAborted } from "../../base/waiting.js";
import { describeFailure } from "./connection/failures.js";
import { fetchWithTimeout, type Login, loginFile, providerOf } from "./connection/oauth.js";
import { scopeForLogin, wantedScopesFile } from "./connection/scopes.js";
import type { Address } from "./endpoint.js";

/** Sends a request without a token, and returns the `WWW-Authenticate` parameters that say where to log in. */
async function challengeOf({ url, headers }: Address) {
  const ask = (init: RequestInit) =>
    fetchWithTimeout(url, {
      ...init,
      redirect: "manual",
      headers: { ...headers, accept: "application/json, text/event-stream", "content-type": "application/json" },
    });
  const posted = await ask({ method: "POST", body: JSON.stringify({ jsonrpc: "2.0", id: 0, method: "ping" }) });
  const response = [404, 405].includes(posted.status) ? await ask({}) : posted;
  await response.body?.cancel();
  return extractWWWAuthenticateParams(response);
}

/** Listens on loopback for the one redirect that carries `state`. */
async function awaitRedirect(port: number, state: string) {
  let arrive = (_answer: URLSearchParams) => {};
  const answer = new Promise<URLSearchParams>((resolve) => {
    arrive = resolve;
  });
  const server = createServer((request, response) => {
    const parameters = new URLSearchParams(request.url?.replace(/^[^?]*/, ""));
    const isOurs = parameters.get("state") === state;
    response.writeHead(isOurs ? 200 : 400, { "content-type": "text/plain; charset=utf-8", connection: "close" });
    if (isOurs) response.end("toolcrib has the answer. You can close this page.\n", () => arrive(parameters));
    else response.end("This is not the login that toolcrib waits for.\n");
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${boundPort(server)}/callback`, answer, close };
}

/** Logs in with OAuth's authorization code flow and PKCE. An earlier login is replaced only if this one succeeds. */
export async function logIn(address: Address, show: (url: URL) => void, signal: AbortSignal): Promise<void> {
  const { clientId, clientSecret, scope, port = 0 } = address.oauth;
  const state = randomHex();
  const redirect = await awaitRedirect(Number(port), state);
  try {
    const login: Login = {
      redirectUrl: redirect.url,
      client: clientId ? { client_id: clientId, client_secret: clientSecret } : undefined,
    };
    const challenge = await challengeOf(address);
    const options = {
      serverUrl: address.url,
      fetchFn: fetchWithTimeout,
      resourceMetadataUrl: challenge.resourceMetadataUrl,
      scope: scopeForLogin(address, scope ?? challenge.scope),
    };
    const provider = providerOf(login, show, state);
    await auth(provider, options);
    const answer = await unlessAborted(redirect.answer, signal);
    const authorizationCode = answer.get("code");
    if (!authorizationCode)
      throw new Error(
        `it was refused (${clip(answer.get("error_description") ?? answer.get("error") ?? "no code came back", 200)})`,
      );
    await auth(provider, { ...options, authorizationCode, iss: answer.get("iss") ?? undefined });
    loginFile(address).write(login);
  } catch (error) {
    if (error instanceof ToolError) throw error;
    const reason = signal.aborted ? "no answer came" : describeFailure(error);
    const wanted = wantedScopesFile(address).read().scope;
    throw new ToolError("UPSTREAM_ERROR", `The login did not succeed: ${reason}.`, {
      next: wanted
        ? `Try again. It also asked for "${clip(wanted, 200)}", which the server has wanted; after --logout, it no longer does.`
        : 'Try again. A server that registers no clients needs "oauth": {"clientId": …, "port": …} in its entry, or a token in its headers.',
    });
  } finally {
    redirect.close();
  }
}
