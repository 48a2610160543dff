import { once, setMaxListeners } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import { setImmediate } from "node:timers/promises";
import { getRequestListener } from "@hono/node-server";
import { errnoOf, messageOf, ToolError } from "../../base/errors.js";
import { boundPort } from "../../base/network/addresses.js";
import { startedByPortal } from "../../base/process/ancestry.js";
import { poll } from "../../base/waiting.js";
import type { Portal } from "../../portal/portal.js";
import { type Address, boundUrl, clientUrl } from "./address.js";
import { keepAnnounced } from "./announce.js";
import { createApp, type Site } from "./app.js";
import { Repositories } from "./console/repositories.js";

/**
 * Longer than the idle timeouts of clients and proxies, so that they never send a call on a connection that this server
 * is closing.
 */
const KEEP_ALIVE_MS = 75_000;
const FLUSH_TIMEOUT_MS = 1000;

export interface Service extends Omit<Site, "repositories" | "address" | "closing"> {
  /** Waits for the calls in flight to finish, for a limited time or until `force` aborts. */
  drain?(force: AbortSignal): Promise<void>;
  /** The console also shows the user's other repositories. A token of one repository's must not open those. */
  coversAll?: boolean;
  endStreams?(): Promise<void>;
}

export interface HttpServer {
  /** The server's address, with the port that was actually bound. */
  address: Address;
  /** Stops accepting requests, waits for running calls, and closes the portal. Aborting `force` ends the wait. */
  close(force?: AbortSignal): Promise<void>;
}

function cannotListen(address: Address, error: unknown): ToolError {
  const isTaken = errnoOf(error) === "EADDRINUSE";
  return new ToolError(
    isTaken ? "CONFLICT" : "UNAVAILABLE",
    `Cannot listen on ${boundUrl(address)}: ${isTaken ? "the port is in use" : messageOf(error)}.`,
    { next: "Name an address of this machine and a free port; port 0 picks one." },
  );
}

/** Starts an HTTP server for the console, and for any routes that `createService` adds. */
export async function startServer(
  portal: Portal,
  wanted: Address,
  createService: (closing: AbortSignal, address: Address) => Service,
): Promise<HttpServer> {
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS, keepAlive: true, keepAliveInitialDelay: 30_000 });
  await once(server.listen(wanted.port, wanted.host), "listening").catch((error: unknown) => {
    throw cannotListen(wanted, error);
  });
  const address = { ...wanted, port: boundPort(server) };

  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const service = createService(closing.signal, address);
  const repositories = new Repositories(portal, service.coversAll ?? false);
  const app = createApp({ ...service, repositories, address, closing: closing.signal });
  // Keep Node's global Request and Response, because the portal's own `fetch` calls run in this process.
  const answer = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  const unfinished = new Set<ServerResponse>();
  server.on("request", (request, response) => {
    unfinished.add(response.once("close", () => unfinished.delete(response)));
    void answer(request, response);
  });
  // People are sent to the announced URL to approve requests, so a server that an agent started is not announced.
  if (!startedByPortal())
    await keepAnnounced(
      () => repositories.list().map((served) => served.portal.store.consoles),
      clientUrl(address),
      closing.signal,
    );

  return {
    address,
    async close(force = new AbortController().signal) {
      server.close();
      closing.abort();
      await service.drain?.(force);
      // Closing the portal cancels its calls. They still send a reply, so end their streams only afterwards.
      await repositories.close();
      await setImmediate();
      await service.endStreams?.();
      await poll(() => unfinished.size === 0 || undefined, AbortSignal.timeout(FLUSH_TIMEOUT_MS)).catch(() => {});
      server.closeAllConnections();
    },
  };
}
