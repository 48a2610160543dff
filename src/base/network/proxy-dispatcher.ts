import { Agent, type buildConnector, type Dispatcher, Pool, ProxyAgent } from "undici";
import { proxyHeaders } from "./connect.js";

/** undici gives TLS the proxy's host as the server's name even if it is an IP address, which Node 26 refuses. */
function clientFactory(origin: URL, options: object): Dispatcher {
  // The cast is needed because undici's types do not describe the options that it passes.
  const { connect } = options as { connect: buildConnector.connector };
  return new Pool(origin, { connect: (target, done) => connect({ ...target, servername: undefined }, done) });
}

/** A dispatcher for `fetch` that chooses the proxy for each origin, since a redirect may lead to one that needs another. */
export const createProxyDispatcher = (proxyOf: (url: URL) => URL | undefined): Dispatcher =>
  new Agent({
    factory(origin, options) {
      const url = new URL(origin);
      const proxy = proxyOf(url);
      if (!proxy) return new Pool(url.origin, options);
      // Many proxies open tunnels only to port 443, so plain HTTP is forwarded instead.
      return new ProxyAgent({ uri: proxy.origin, headers: proxyHeaders(proxy), proxyTunnel: false, clientFactory });
    },
  });
