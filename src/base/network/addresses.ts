import type { Server } from "node:net";

/** Undefined unless `text` is an http or https address. */
export function webUrl(text: string): URL | undefined {
  const url = URL.parse(text);
  return url?.protocol === "http:" || url?.protocol === "https:" ? url : undefined;
}

/** Takes a host as `URL` spells it, so that 127.1 and its like have become dotted quads. */
export const isLoopbackHost = (hostname: string): boolean =>
  /^(?:localhost|127(?:\.(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)){3}|\[::1\])$/.test(hostname);

/** The port of a server that is listening on one. */
export function boundPort(server: Server): number {
  const address = server.address();
  return typeof address === "object" && address ? address.port : 0;
}
