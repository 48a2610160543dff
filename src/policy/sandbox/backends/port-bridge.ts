import type { ChildProcess } from "node:child_process";
import { Server, Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { isObject, type JsonObject } from "../../../base/formats/json.js";
import { boundPort } from "../../../base/network/addresses.js";
import { connectTo, isListening, listenOn } from "../../../base/network/loopback.js";
import { packagePath } from "../../../base/package.js";
import type { NetworkPolicy, SandboxPolicy, Wrapped } from "./backend.js";

const POLL_INTERVAL_MS = 150;
/** Where the sandbox finds the proxy. It is above the ports that Linux assigns by itself, and that programs choose. */
const PROXY_PORT = 61_080;

/**
 * A message to the relay, a helper process inside the sandbox. The relay replies with the same `id`, and attaches the
 * socket if it could open one. "list" asks which ports are listening there.
 */
export type RelayRequest =
  { action: "connect" | "listen" | "list"; port: number; id: number } | { action: "start"; env: NodeJS.ProcessEnv };

/**
 * Joins the sandbox's network to this machine's, for a few ports. Sockets are only ever passed out of the sandbox: one
 * from this machine's network could be reconnected to any address from inside.
 */
class Bridge {
  /** Whether the relay has seen a connection refused in the sandbox. */
  sawRefusal = false;
  readonly #waiting = new Map<unknown, (reply: { message?: JsonObject; handle?: unknown }) => void>();
  /** The servers that stand in for one on the other side, by their port in the sandbox. */
  readonly #inside = new Map<number, Server>();
  readonly #outside = new Map<number, Server>();
  readonly #open = new Set<Socket>();
  #count = 0;

  constructor(
    private readonly child: ChildProcess,
    private readonly network: NetworkPolicy,
  ) {
    child.on("message", (message, handle) => {
      if (!isObject(message)) return;
      this.sawRefusal ||= message.refused === true;
      this.#waiting.get(message.id)?.({ message, handle });
    });
    child.on("disconnect", () => {
      for (const answer of this.#waiting.values()) answer({});
    });
  }

  async #ask(action: "connect" | "listen" | "list", port = 0) {
    const id = this.#count++;
    const reply = await new Promise<{ message?: JsonObject; handle?: unknown }>((resolve) => {
      this.#waiting.set(id, resolve);
      this.child.send({ action, port, id } satisfies RelayRequest, (error) => error && resolve({}));
    });
    this.#waiting.delete(id);
    return reply;
  }

  async #listenInside(port: number): Promise<Server | undefined> {
    const { handle } = await this.#ask("listen", port);
    if (!(handle instanceof Server)) return undefined;
    this.#inside.set(port, handle);
    return handle.on("error", () => {});
  }

  #track(socket: Socket): Socket {
    this.#open.add(socket);
    socket.allowHalfOpen = true;
    return socket.on("error", () => {}).on("close", () => this.#open.delete(socket));
  }

  /** Forwards each connection of `server`. If nothing answers on the other side any more, closes it to free the port. */
  #forward(server: Server | undefined, connect: () => Promise<unknown>): void {
    server?.on("connection", async (client) => {
      this.#track(client);
      const target = await connect();
      if (!(target instanceof Socket)) {
        server.close();
        return void client.destroy();
      }
      if (client.destroyed) return void target.destroy();
      this.#track(target).pipe(client).pipe(target);
      client.on("close", () => target.destroySoon());
      target.on("close", () => client.destroySoon());
    });
  }

  /** Lets the sandbox reach the servers of this machine that it may, as soon as they listen. */
  async reachOut(): Promise<void> {
    const join = async ([outside, inside]: [number, number]) => {
      if (this.#inside.get(inside)?.listening || this.#outside.get(inside)?.listening) return;
      if (await isListening(outside)) this.#forward(await this.#listenInside(inside), () => connectTo(outside));
    };
    await Promise.all(this.network.reachablePorts().map(join));
  }

  /** Lets this machine reach the sandbox's servers. One whose port is taken here gets another, if all are to be served. */
  async serve(): Promise<void> {
    const { servedPorts, onServed } = this.network;
    const { message } = servedPorts.length > 0 ? await this.#ask("list") : {};
    const listening = Array.isArray(message?.ports) ? message.ports.map(Number) : [];
    for (const [port, server] of this.#outside) if (!listening.includes(port)) server.close();
    for (const port of listening) {
      const isKnown = this.#inside.get(port)?.listening || this.#outside.get(port)?.listening;
      if (isKnown || (servedPorts !== "all" && !servedPorts.includes(port))) continue;
      const isTaken = await isListening(port);
      const server =
        (isTaken ? undefined : await listenOn(port)) ?? (servedPorts === "all" ? await listenOn(0) : undefined);
      if (server) this.#outside.set(port, server);
      this.#forward(server, async () => (await this.#ask("connect", port)).handle);
    }
    onServed([...this.#outside].flatMap(([inside, server]) => (server.listening ? [[boundPort(server), inside]] : [])));
  }

  /** Opens the ports, has the relay call `start`, and keeps the ports up to date until the sandbox ends. */
  async run(start: () => void): Promise<void> {
    const [proxy] = await Promise.all([this.#listenInside(PROXY_PORT), this.reachOut()]);
    proxy?.on("connection", (client) => this.network.proxy?.(this.#track(client)));
    start();
    while (this.child.connected) {
      await sleep(POLL_INTERVAL_MS, undefined, { ref: false });
      if (this.child.connected) await this.serve().then(() => this.reachOut());
    }
    this.close();
  }

  close(): void {
    for (const server of [...this.#inside.values(), ...this.#outside.values()]) server.close();
    for (const socket of this.#open) socket.destroy();
  }
}

/** Wraps a command so that it runs under the relay, which opens sockets in the sandbox's network. */
export function relayed(argv: string[], env: NodeJS.ProcessEnv, network: SandboxPolicy["network"]): Wrapped {
  // The relay is Node too. The command's options for Node must not act on it, and loading certificates would slow it.
  const { NODE_OPTIONS: _options, NODE_EXTRA_CA_CERTS: _certificates, ...forRelay } = env;
  const request: RelayRequest = {
    action: "start",
    env: network === "all" ? env : { ...env, ...network.proxyVariables(PROXY_PORT) },
  };
  let bridge: Bridge | undefined;
  return {
    argv: [process.execPath, packagePath("dist", "workers", "port-relay.cjs"), ...argv],
    env: forRelay,
    attach(child) {
      const start = () => void child.send(request, () => {});
      if (network === "all") return start();
      bridge = new Bridge(child, network);
      void bridge.run(start);
    },
    close() {
      bridge?.close();
      return bridge?.sawRefusal ?? false;
    },
  };
}
