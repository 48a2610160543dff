import { once } from "node:events";
import { createServer, request } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { connect } from "node:net";
import { unescape as decode } from "node:querystring";
import { onTestFinished } from "vitest";
import { makeCertificate } from "./oauth.js";

async function portOf(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return server.address().port;
}

/**
 * A proxy that needs a password, and that alone knows the host `service.invalid`. It leads there, over TLS or not, to
 * the plain server at `target`. `direct` is that server over TLS, without the proxy.
 */
export async function companyNetwork(target, { scheme = "http", login = "me:p%40ss%20word" } = {}) {
  const { tls, env: certificate } = makeCertificate();
  const forward = (incoming, response) => {
    const { pathname, search } = new URL(incoming.url, target);
    const { method, headers } = incoming;
    const outgoing = request(new URL(pathname + search, target), {
      method,
      headers: { ...headers, host: new URL(target).host },
    });
    outgoing.on("response", (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers)));
    incoming.pipe(outgoing.on("error", () => response.destroy()));
  };
  const securePort = await portOf(createTlsServer(tls, forward));
  const seen = [];
  const admits = ({ method, url, headers }) => {
    seen.push(`${method} ${url}`);
    return headers["proxy-authorization"] === `Basic ${btoa(decode(login.includes(":") ? login : `${login}:`))}`;
  };
  const proxy = scheme === "https" ? createTlsServer(tls) : createServer();
  proxy.on("request", (incoming, response) =>
    admits(incoming) ? forward(incoming, response) : response.writeHead(407).end(),
  );
  proxy.on("connect", (incoming, client) => {
    client.on("error", () => {});
    if (!admits(incoming)) return void client.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    client.pipe(connect(securePort, "127.0.0.1").on("error", () => client.destroy())).pipe(client);
  });
  const address = `${scheme}://${login}@127.0.0.1:${await portOf(proxy)}`;
  return {
    seen,
    certificate,
    proxy: { HTTPS_PROXY: address, http_proxy: address },
    direct: `https://127.0.0.1:${securePort}`,
  };
}
