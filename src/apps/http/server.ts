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

/** Longer than proxies and clients keep an idle connection, so that none sends a call down one that is being closed. */
const KEEP_ALIVE_MS = 75_000;
const FLUSH_TIMEOUT_MS = 1000;

export interface Service extends Pick<Site, "authenticate" | "open" | "guarded"> {
  /** Gives the calls in flight their time to finish. */
  drain?(force: AbortSignal): Promise<void>;
  endStreams?(): Promise<void>;
}

export interface HttpServer {
  /** With the port that was bound. */
  address: Address;
  /** Stops accepting, drains, and closes the portal. `hurry` ends the wait for calls. */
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

/** Serves the console, and whatever `createService` adds to it. */
export async function startServer(
  portal: Portal,
  wanted: Address,
  createService: (closing: AbortSignal) => Service,
): Promise<HttpServer> {
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS, keepAlive: true, keepAliveInitialDelay: 30_000 });
  await once(server.listen(wanted.port, wanted.host), "listening").catch((error: unknown) => {
    throw cannotListen(wanted, error);
  });
  const address = { ...wanted, port: boundPort(server) };

  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const service = createService(closing.signal);
  const app = createApp({ ...service, portal, address, closing: closing.signal });
  // The portal's own `fetch` calls share this process, so Request and Response stay Node's.
  const answer = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  const unfinished = new Set<ServerResponse>();
  server.on("request", (request, response) => {
    unfinished.add(response.once("close", () => unfinished.delete(response)));
    void answer(request, response);
  });
  // A person is sent to this address to approve, so no agent may choose it.
  if (!startedByPortal()) await keepAnnounced(portal.store.consoles, clientUrl(address), closing.signal);

  return {
    address,
    async close(force = new AbortController().signal) {
      server.close();
      closing.abort();
      await service.drain?.(force);
      // The calls that this cancels still answer, so their streams end only afterwards.
      await portal.close();
      await setImmediate();
      await service.endStreams?.();
      await poll(() => unfinished.size === 0 || undefined, AbortSignal.timeout(FLUSH_TIMEOUT_MS)).catch(() => {});
      server.closeAllConnections();
    },
  };
}
