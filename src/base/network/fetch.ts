import type { Dispatcher } from "undici";
import { inheritedEnvironment } from "../process/environment.js";
import { lazy } from "../waiting.js";
import { proxyFor } from "./connect.js";
import { networkSetupError } from "./failures.js";
import { destinationOf } from "./hosts.js";

const proxyOf = (url: URL) => proxyFor(destinationOf(url), url.protocol === "http:", inheritedEnvironment());

const isProxySet = () =>
  Object.entries(inheritedEnvironment()).some(([name, value]) => value && /^(https?|all)_proxy$/i.test(name));

const proxyDispatcher = lazy(async () => (await import("./proxy-dispatcher.js")).createProxyDispatcher(proxyOf));

const withoutTimeouts: Dispatcher.DispatcherComposeInterceptor = (dispatch) => (options, handler) =>
  dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler);

/**
 * `fetch` that honours HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY. Use it for every request that may leave this
 * machine. If a certificate or the proxy stops the request, it throws a `ToolError` that says what to set. Node gives up on a
 * request after five silent minutes, unless it is `patient`.
 */
export async function webFetch(address: string | URL, init?: RequestInit, { patient = false } = {}): Promise<Response> {
  const url = new URL(address);
  const proxy = proxyOf(url);
  const own = patient || isProxySet() ? await proxyDispatcher() : undefined;
  const dispatcher = patient ? own?.compose(withoutTimeouts) : own;
  // The cast is needed because Node's types describe the dispatcher of the undici version that Node contains.
  const options = dispatcher ? ({ ...init, dispatcher } as unknown as RequestInit) : init;
  return fetch(url, options).catch((error: unknown) => Promise.reject(networkSetupError(error, url, proxy) ?? error));
}
