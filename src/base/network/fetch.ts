import type { Dispatcher } from "undici";
import { lazy } from "../waiting.js";
import { proxyFor } from "./connect.js";
import { destinationOf } from "./hosts.js";

/** Sends each request through the proxy that the environment chooses for its origin, or directly. */
const proxyDispatcher = lazy(async (): Promise<Dispatcher> => {
  const { Agent, Pool, ProxyAgent } = await import("undici");
  return new Agent({
    factory(origin, options) {
      const url = new URL(origin);
      const proxy = proxyFor(destinationOf(url), url.protocol === "http:", process.env);
      // Many proxies open tunnels only to port 443, so plain HTTP is forwarded instead.
      return proxy ? new ProxyAgent({ uri: proxy.href, proxyTunnel: false }) : new Pool(url.origin, options);
    },
  });
});

const isProxySet = () =>
  Object.entries(process.env).some(([name, value]) => value && /^(https?|all)_proxy$/i.test(name));

/** `fetch` that honours HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY. Use it for every request that may leave this machine. */
export async function webFetch(url: string | URL | Request, init?: RequestInit): Promise<Response> {
  if (!isProxySet()) return fetch(url, init);
  // The cast is needed because Node's types describe the dispatcher of the undici version that Node contains.
  return fetch(url, { ...init, dispatcher: await proxyDispatcher() } as unknown as RequestInit);
}
