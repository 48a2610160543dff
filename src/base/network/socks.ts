import { once } from "node:events";
import { isIPv6, type Socket } from "node:net";
import type { Destination } from "./hosts.js";

export const SOCKS = 5;
const CONNECT = 1;
const BY_NAME = 3;
const NO_LOGIN = 0;
/** A SOCKS 5 reply. The bytes after the outcome are the bound address, 0.0.0.0:0. */
export const socksReply = (isGranted: boolean): Buffer =>
  Buffer.from([SOCKS, isGranted ? 0 : 2, 0, 1, 0, 0, 0, 0, 0, 0]);

export async function readBytes(socket: Socket, bytes: number): Promise<Buffer> {
  for (;;) {
    const chunk: Buffer | null = socket.read(bytes);
    if (chunk?.length === bytes) return chunk;
    if (chunk || socket.destroyed) throw new Error("The request was cut short.");
    await once(socket, "readable");
  }
}

/** Reads a SOCKS 5 CONNECT request. Chromium always sends the host as a name, even if it is an IP address. */
export async function readSocksRequest(socket: Socket): Promise<Destination> {
  const greeting = await readBytes(socket, 2);
  await readBytes(socket, greeting.readUInt8(1));
  socket.write(Buffer.from([SOCKS, NO_LOGIN]));
  const header = await readBytes(socket, 5);
  if (header[1] !== CONNECT || header[3] !== BY_NAME) throw new Error("This is no connection by name.");
  const name = (await readBytes(socket, header.readUInt8(4))).toString();
  return {
    host: new URL(`http://${isIPv6(name) ? `[${name}]` : name}`).hostname,
    port: (await readBytes(socket, 2)).readUInt16BE(),
  };
}
