import { once } from "node:events";
import { createServer as createHttpServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import { createServer, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import { errnoOf, messageOf, ToolError } from "../errors.js";
import { boundPort, webUrl } from "./addresses.js";
import { connectDirectly, connectToProxy, proxyFor, proxyHeaders, tunnelThrough } from "./connect.js";
import { type Destination, destinationOf, showDestination } from "./hosts.js";
import { readBytes, readSocksRequest, SOCKS, socksReply } from "./socks.js";

export interface ProxyOptions {
  allows(destination: Destination): boolean | Promise<boolean>;
  /** Hears why a destination that is allowed could not be reached. */
  onFailure?(destination: Destination, reason: string): void;
  /** The variables, such as HTTPS_PROXY, that choose a further proxy. Without them, connections are direct. */
  env?: NodeJS.ProcessEnv;
}

/** Why no connection was made, as an HTTP status and a sentence. */
type Refusal = { status: number; text: string };

/** A proxy that connects only to the destinations that it allows. One port speaks both HTTP and SOCKS 5. */
export class FilteringProxy {
  readonly #clients = new Set<Socket>();
  readonly #server = createServer({ noDelay: true, allowHalfOpen: true }, (client) => this.accept(client));
  readonly #http = createHttpServer()
    .on("request", (incoming, response) => void this.#forward(incoming, response))
    .on("connect", ({ url }, client, head) => void this.#tunnel(url, client, head));

  constructor(private readonly options: ProxyOptions) {}

  /** Listens on a free port of this machine, and returns that port. */
  async listen(): Promise<number> {
    await once(this.#server.listen(0, "127.0.0.1").unref(), "listening");
    return boundPort(this.#server);
  }

  /** Serves one client. A server other than the proxy's own may have accepted it. */
  accept(client: Socket): void {
    this.#clients.add(client);
    client.on("error", () => {}).on("close", () => this.#clients.delete(client));
    this.#serve(client).catch(() => client.destroy());
  }

  close(): void {
    this.#server.close();
    for (const client of this.#clients) client.destroy();
  }

  async #serve(client: Socket): Promise<void> {
    const first = await readBytes(client, 1);
    client.unshift(first);
    if (first[0] !== SOCKS) return void this.#http.emit("connection", client);
    const remote = await this.#openTunnel(await readSocksRequest(client));
    if ("status" in remote) client.end(socksReply(false));
    else splice(client, remote, socksReply(true));
  }

  async #open(destination: Destination, connect: () => Promise<Socket>): Promise<Socket | Refusal> {
    const shown = showDestination(destination);
    if (!(await this.options.allows(destination))) return { status: 403, text: `The sandbox does not allow ${shown}.` };
    return connect().catch((error: unknown) => {
      const reason =
        error instanceof ToolError ? error.message.replace(/\.$/, "") : (errnoOf(error) ?? messageOf(error));
      this.options.onFailure?.(destination, reason);
      return { status: 502, text: `${shown} cannot be reached: ${reason}.` };
    });
  }

  #openTunnel(destination: Destination): Promise<Socket | Refusal> {
    return this.#open(destination, async () => {
      const proxy = proxyFor(destination, false, this.options.env ?? {});
      return proxy ? tunnelThrough(proxy, destination) : connectDirectly(destination);
    });
  }

  async #tunnel(authority: string | undefined, client: Duplex, head: Buffer): Promise<void> {
    const url = webUrl(`https://${authority}`);
    if (!url) return void client.destroy();
    client.unshift(head);
    const remote = await this.#openTunnel(destinationOf(url));
    if ("status" in remote) client.end(`HTTP/1.1 ${remote.status} ${remote.text}\r\nContent-Length: 0\r\n\r\n`);
    else splice(client, remote, "HTTP/1.1 200 OK\r\n\r\n");
  }

  /** Passes on a plain HTTP request. Each gets a connection of its own, since the next may be for another host. */
  async #forward(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = webUrl(incoming.url ?? "");
    if (url?.protocol !== "http:") return void response.writeHead(400).end("Use CONNECT for this address.\n");
    const destination = destinationOf(url);
    let proxy: URL | undefined;
    const remote = await this.#open(destination, async () => {
      proxy = proxyFor(destination, true, this.options.env ?? {});
      return proxy ? connectToProxy(proxy) : connectDirectly(destination);
    });
    if ("status" in remote) return void response.writeHead(remote.status).end(`${remote.text}\n`);
    const { "proxy-connection": _connection, "proxy-authorization": _login, ...own } = incoming.headers;
    const outgoing = request({
      method: incoming.method,
      path: proxy ? url.href : url.pathname + url.search,
      headers: { ...own, host: url.host, connection: "close", ...(proxy && proxyHeaders(proxy)) },
      createConnection: () => remote.resume(),
    });
    outgoing.on("error", () => response.destroy());
    outgoing.on("response", (reply) => {
      reply.on("error", () => response.destroy()).pipe(response.writeHead(reply.statusCode ?? 502, reply.rawHeaders));
    });
    response.on("close", () => remote.destroy());
    incoming.pipe(outgoing);
  }
}

/** Tells the client that its tunnel is open, and then passes bytes both ways. */
function splice(client: Duplex, remote: Socket, greeting: string | Buffer): void {
  if (client.destroyed) return void remote.destroy();
  remote.setNoDelay().on("error", () => client.destroy());
  client.on("error", () => {}).on("close", () => remote.destroy());
  client.write(greeting);
  client.pipe(remote).pipe(client);
}
