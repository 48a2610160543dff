import type { Server } from "node:net";

/** Parses an http or https URL. Returns undefined for any other text. */
export function webUrl(text: string): URL | undefined {
  const url = URL.parse(text);
  return url?.protocol === "http:" || url?.protocol === "https:" ? url : undefined;
}

/**
 * Whether `hostname` is a loopback address. It must come from `URL`, which expands forms such as 127.1 to 127.0.0.1.
 */
export const isLoopbackHost = (hostname: string): boolean =>
  /^(?:localhost|127(?:\.(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)){3}|\[::1\])$/.test(hostname);

/** The TCP port that `server` listens on, or 0 if it has none. */
export function boundPort(server: Server): number {
  const address = server.address();
  return typeof address === "object" && address ? address.port : 0;
}

/** A URL's `hostname` as sockets and DNS take it: `[::1]` becomes `::1`. */
export const withoutBrackets = (hostname: string): string => hostname.replace(/^\[|\]$/g, "");
