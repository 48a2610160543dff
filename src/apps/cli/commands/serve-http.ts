import { within } from "../../../base/waiting.js";
import { openPortal } from "../../../portal/portal.js";
import { type Address, boundUrl, clientUrl, isLoopback } from "../../http/address.js";
import { LIMITS } from "../../http/limits.js";
import { startServer } from "../../http/server.js";
import { teamService } from "../../http/team-service.js";
import { print, warn } from "../output.js";
import { serveUntilStopped } from "../until-stopped.js";

const STORE_TIMEOUT_MS = 1000;

export async function serveHttp(cwd: string, wanted: Address, clientHosts: string[] = []): Promise<void> {
  const portal = openPortal(cwd);
  const server = await startServer(portal, wanted, (closing, address) =>
    teamService(portal, closing, address, clientHosts),
  );
  serveUntilStopped(server, `Stopping. Calls have ${LIMITS.graceMs / 1000} s to finish; a second signal cancels them.`);

  const tokens = await within(portal.store.tokens.list(), STORE_TIMEOUT_MS).catch(() => undefined);
  const url = clientUrl(server.address);
  print(`Listening on ${boundUrl(server.address)}`);
  warn(`The console is at ${url}/, and MCP at ${url}/mcp.`);
  if (!isLoopback(wanted.host))
    warn(
      "This is plain HTTP: tokens and code cross the network unencrypted. Put a TLS proxy in front, and name it with --url.",
    );
  if (!tokens) warn("The store does not answer, so no token is accepted until it does. toolcrib doctor says why.");
  else if (tokens.length === 0) warn("Every request needs a token, and there is none yet: toolcrib token create NAME");
  else if (wanted.publicUrl && !tokens.some(({ role }) => role === "approver"))
    warn(
      "Only an approver can let a hosted assistant in, and there is none yet: toolcrib token create NAME --approver",
    );
}
