import type { ChildProcess } from "node:child_process";
import { Server, Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { isObject } from "../formats/json.js";
import { connectTo, listenOn } from "../network/loopback.js";
import { packagePath } from "../package.js";

const POLL_INTERVAL_MS = 150;

/**
 * A message to the relay, a helper process inside the sandbox. The relay replies with the same `id`, and attaches the
 * socket if it could open one.
 */
export type RelayRequest = { action: "connect" | "listen"; port: number; id: number } | { action: "start" };

/** Opens sockets in one of the two networks: this machine's or the sandbox's. */
interface Network {
  connect(port: number): Promise<Socket | undefined>;
  listen(port: number): Promise<Server | undefined>;
}

const LOCAL_NETWORK: Network = { connect: connectTo, listen: listenOn };

/** Wraps `argv` so that it runs under the relay, which opens sockets in the sandbox. The relay needs an IPC channel. */
export const relayCommand = (argv: string[]): string[] => [
  process.execPath,
  packagePath("dist", "library", "port-relay.js"),
  ...argv,
];

/**
 * Asks the relay to open sockets in the sandbox's network. Sockets are only ever passed out of the sandbox: a socket
 * from this machine's network could be reconnected to any address from inside.
 */
function sandboxNetwork(child: ChildProcess): Network {
  const waiting = new Map<unknown, (handle?: unknown) => void>();
  let count = 0;
  child.on("message", (message, handle) => waiting.get(isObject(message) && message.id)?.(handle));
  child.on("disconnect", () => {
    for (const answer of waiting.values()) answer();
  });
  async function ask(action: "connect" | "listen", port: number): Promise<unknown> {
    const id = count++;
    const handle = await new Promise((resolve) => {
      waiting.set(id, resolve);
      child.send({ action, port, id } satisfies RelayRequest, (error) => error && resolve(undefined));
    });
    waiting.delete(id);
    return handle;
  }
  return {
    connect: (port) => ask("connect", port).then((handle) => (handle instanceof Socket ? handle : undefined)),
    listen: (port) => ask("listen", port).then((handle) => (handle instanceof Server ? handle : undefined)),
  };
}

/**
 * Forwards each connection of `server` to `port` in the `serving` network. If nothing answers there any more, closes
 * `server` to free the port.
 */
function forward(server: Server, port: number, serving: Network, open: Set<Socket>): void {
  const track = (socket: Socket) => {
    open.add(socket);
    socket.allowHalfOpen = true;
    return socket.on("error", () => {}).on("close", () => open.delete(socket));
  };
  server.on("error", () => {});
  server.on("connection", async (client) => {
    track(client);
    const target = await serving.connect(port);
    if (!target) server.close();
    if (!target || client.destroyed) {
      client.destroy();
      target?.destroy();
      return;
    }
    track(target).pipe(client).pipe(target);
    client.on("close", () => target.destroySoon());
    target.on("close", () => client.destroySoon());
  });
}

/**
 * Bridges `ports` between a sandbox's network and this machine's, so that a server on either side can be reached from
 * the other. No other traffic passes. It also tells the relay to start the command, and runs until `child` ends.
 */
export async function bridgePorts(child: ChildProcess, ports: number[]): Promise<void> {
  const sandbox = sandboxNetwork(child);
  const servers = new Map<number, Server>();
  const open = new Set<Socket>();
  async function join(port: number, serving: Network, other: Network): Promise<void> {
    if (servers.get(port)?.listening || !(await serving.connect(port))?.destroy()) return;
    const server = await other.listen(port);
    if (!server) return;
    servers.set(port, server);
    forward(server, port, serving, open);
  }
  const joinPorts = () =>
    Promise.all(ports.map((port) => join(port, sandbox, LOCAL_NETWORK).then(() => join(port, LOCAL_NETWORK, sandbox))));

  await joinPorts();
  child.send({ action: "start" } satisfies RelayRequest, () => {});
  while (child.connected) {
    await sleep(POLL_INTERVAL_MS, undefined, { ref: false });
    await joinPorts();
  }
  for (const server of servers.values()) server.close();
  for (const socket of open) socket.destroy();
}
