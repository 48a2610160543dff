import { Agent, type Dispatcher, Pool, ProxyAgent } from "undici";

/** A dispatcher for `fetch` that chooses the proxy for each origin, since a redirect may lead to one that needs another. */
export const createProxyDispatcher = (proxyOf: (url: URL) => URL | undefined): Dispatcher =>
  new Agent({
    factory(origin, options) {
      const url = new URL(origin);
      const proxy = proxyOf(url);
      // Many proxies open tunnels only to port 443, so plain HTTP is forwarded instead.
      return proxy ? new ProxyAgent({ uri: proxy.href, proxyTunnel: false }) : new Pool(url.origin, options);
    },
  });
