// The proxy knows what it has refused. A program that connects straight to localhost, or to a Unix socket, passes no proxy:
// it finds nothing there. So what it wanted is worked out from what it printed, and from what is really listening.

import { statSync } from "node:fs";
import { listeningSockets } from "../../base/network/listening.js";

/** The ports at which clients of PostgreSQL, MySQL, Redis, MongoDB, RabbitMQ, memcached and Elasticsearch look by default. */
const DEFAULT_PORTS = [5432, 3306, 6379, 27_017, 5672, 11_211, 9200];
const REFUSED = /ECONNREFUSED|refused|(Failed to|Couldn't|Cannot|Can't) connect/i;
const NO_SOCKET = /connect|socket|dial unix/i;

function isSocket(path: string): boolean {
  try {
    return statSync(path).isSocket();
  } catch {
    return false;
  }
}

export interface Evidence {
  /** The end of what the process printed. */
  output: string;
  /** Other text that may name what it wanted, the likeliest first: its command, then its variables. */ context: string[];
  /** Whether the back end saw a connection refused. */
  sawRefusal: boolean;
  /** The ports and sockets that it could reach. */
  reachable: (number | string)[];
}

/** The servers on this machine that a sandboxed process has probably tried to reach. */
export function refusedLocally({ output, context, sawRefusal, reachable }: Evidence): string[] {
  const paths = NO_SOCKET.test(output)
    ? (`${output} ${context.join(" ")}`.match(/(?<![\w.])(\/[\w.@-]+){2,}/g) ?? [])
    : [];
  const named = [...new Set(paths.map((path) => path.replace(/\.$/, "")))].slice(0, 500);
  const sockets = named.filter((path) => !reachable.includes(path) && !/\/bus$/.test(path) && isSocket(path));
  if (!sawRefusal && !(REFUSED.test(output) && /localhost|127\.0\.0\.1|::1|Errno/.test(output))) return sockets;
  const listening = [...new Set(listeningSockets().map(({ port }) => port))].filter(
    (port) => !reachable.includes(port),
  );
  // A small number is more often a line or an error number than a port.
  const mentionedIn = (text: string) =>
    listening.filter((port) => new RegExp(`${port < 1024 ? "(localhost|\\.1):" : "\\b"}${port}\\b`).test(text));
  const byDefault = REFUSED.test(output) ? listening.filter((port) => DEFAULT_PORTS.includes(port)) : [];
  const ports = [...[output, ...context].map(mentionedIn), byDefault].find((found) => found.length > 0) ?? [];
  return [...ports.map((port) => `localhost:${port}`), ...sockets];
}
