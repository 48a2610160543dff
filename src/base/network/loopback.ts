import { createServer, type Server, Socket } from "node:net";

const CONNECT_TIMEOUT_MS = 1000;

function connectAt(host: string, port: number): Promise<Socket | undefined> {
  return new Promise((resolve) => {
    // Start paused, so that a server's greeting is still unread if the socket is handed to another process.
    const socket = new Socket({ allowHalfOpen: true }).pause();
    const timer = setTimeout(() => socket.destroy(new Error("It did not answer.")), CONNECT_TIMEOUT_MS);
    const end = (result: Socket | undefined) => {
      clearTimeout(timer);
      resolve(result);
    };
    socket.on("error", () => end(undefined)).connect(port, host, () => end(socket));
  });
}

/** Connects to `port` on this machine, over IPv4 or else IPv6. Returns undefined if nothing answers. */
export const connectTo = async (port: number): Promise<Socket | undefined> =>
  (await connectAt("127.0.0.1", port)) ?? connectAt("::1", port);

export async function isListening(port: number): Promise<boolean> {
  return (await connectTo(port))?.destroy() !== undefined;
}

/** Listens on `port` at 127.0.0.1. Returns undefined if the port is taken. */
export function listenOn(port: number): Promise<Server | undefined> {
  return new Promise((resolve) => {
    const server = createServer();
    server
      .on("error", () => resolve(undefined))
      .listen({ port, host: "127.0.0.1", exclusive: true }, () => resolve(server));
  });
}

export async function isFree(port: number): Promise<boolean> {
  // Try to connect first: macOS lets a port be bound on loopback even while a server has it on all addresses.
  if (await isListening(port)) return false;
  const server = await listenOn(port);
  if (server) await new Promise((resolve) => server.close(resolve));
  return server !== undefined;
}
