import { once } from "node:events";
import { connect, createServer, isIPv6, type Socket } from "node:net";
import { errnoOf, messageOf } from "../../../base/errors.js";
import { boundPort } from "../../../base/network/addresses.js";
import { connectTo } from "../../../base/network/loopback.js";
import { hostOf, isLoopback } from "./address.js";

const SOCKS = 5;
const CONNECT = 1;
const BY_NAME = 3;
const NO_LOGIN = 0;
const GRANTED = 0;
const REFUSED = 2;
/** A SOCKS 5 reply. The bytes after the outcome are the bound address, 0.0.0.0:0. */
const reply = (outcome: number) => Buffer.from([SOCKS, outcome, 0, 1, 0, 0, 0, 0, 0, 0]);

async function readBytes(socket: Socket, bytes: number): Promise<Buffer> {
  for (;;) {
    const chunk: Buffer | null = socket.read(bytes);
    if (chunk?.length === bytes) return chunk;
    if (chunk || socket.destroyed) throw new Error("The request was cut short.");
    await once(socket, "readable");
  }
}

/** Reads a SOCKS 5 CONNECT request. Chromium always sends the host as a name, even if it is an IP address. */
async function readRequest(socket: Socket): Promise<{ host: string; port: number }> {
  const greeting = await readBytes(socket, 2);
  if (greeting[0] !== SOCKS) throw new Error("This is not SOCKS 5.");
  await readBytes(socket, greeting.readUInt8(1));
  socket.write(Buffer.from([SOCKS, NO_LOGIN]));
  const header = await readBytes(socket, 5);
  if (header[1] !== CONNECT || header[3] !== BY_NAME) throw new Error("This is no connection by name.");
  const name = (await readBytes(socket, header.readUInt8(4))).toString();
  return {
    host: hostOf(`http://${isIPv6(name) ? `[${name}]` : name}`),
    port: (await readBytes(socket, 2)).readUInt16BE(),
  };
}

async function connectToHost(host: string, port: number): Promise<Socket> {
  // Skip DNS for localhost and its subdomains, so that no resolver can point them at another machine.
  if (/(^|\.)localhost$/.test(host)) {
    const local = await connectTo(port);
    if (local) return local;
    throw new Error("ECONNREFUSED");
  }
  const socket = connect(port, host.replace(/^\[|\]$/g, ""));
  await once(socket, "connect");
  return socket;
}

/**
 * The proxy for all connections of one browser context. It allows only loopback and approved hosts. Playwright's
 * request interception is not enough: it does not see redirects, and a page can bypass it with a WebSocket.
 */
export class SocksProxy {
  readonly #approved = new Set<string>();
  readonly #connectionErrors = new Map<string, string>();
  readonly #clients = new Set<Socket>();
  readonly #server = createServer({ noDelay: true }, (client) => {
    this.#clients.add(client);
    client.on("error", () => {}).on("close", () => this.#clients.delete(client));
    this.#serve(client).catch(() => client.destroy());
  });

  /** Starts listening on a free port, and returns the proxy's URL. */
  async listen(): Promise<string> {
    await once(this.#server.listen(0, "127.0.0.1").unref(), "listening");
    return `socks5://127.0.0.1:${boundPort(this.#server)}`;
  }

  approve(host: string): void {
    this.#approved.add(host);
  }

  allows(host: string): boolean {
    return isLoopback(host) || this.#approved.has(host);
  }

  /** Replaces Chromium's generic SOCKS error in `failure` with the real cause, such as ECONNREFUSED. */
  explain(failure: string, url: string): string {
    return failure.replace(/net::ERR_SOCKS_\w+/, () => this.#connectionErrors.get(hostOf(url)) ?? "no connection");
  }

  close(): void {
    this.#server.close();
    for (const client of this.#clients) client.destroy();
  }

  async #serve(client: Socket): Promise<void> {
    const { host, port } = await readRequest(client);
    const remote =
      this.allows(host) &&
      (await connectToHost(host, port).catch((error: unknown) => {
        this.#connectionErrors.set(host, errnoOf(error) ?? messageOf(error));
      }));
    if (!remote) return void client.end(reply(REFUSED));
    if (client.destroyed) return void remote.destroy();
    remote.setNoDelay().on("error", () => client.destroy());
    client.on("close", () => remote.destroy()).write(reply(GRANTED));
    client.pipe(remote).pipe(client);
  }
}
