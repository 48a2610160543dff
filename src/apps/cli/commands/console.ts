import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { refuseInsidePortal } from "../../../base/process/ancestry.js";
import { openPortal } from "../../../portal/portal.js";
import { boundUrl } from "../../http/address.js";
import { acceptKey } from "../../http/bearers.js";
import { startServer } from "../../http/server.js";
import { newToken } from "../../http/tokens.js";
import { openBrowser } from "../open-browser.js";
import { print, warn } from "../output.js";
import { serveUntilStopped } from "../until-stopped.js";

/** A browser grants the notification permission per origin, so the console uses the same port whenever it is free. */
const DEFAULT_PORT = 7423;
const REDIRECT_LIFETIME_MS = 60_000;

/**
 * Opens `link`, which contains the console's key. Any user of the machine can read a command line, so the browser is
 * given a private temporary file that redirects to the link.
 */
function openPrivately(link: string): void {
  const folder = mkdtempSync(join(tmpdir(), "toolcrib-console-"));
  const remove = () => rmSync(folder, { recursive: true, force: true });
  process.once("exit", remove);
  setTimeout(remove, REDIRECT_LIFETIME_MS).unref();
  const file = join(folder, "console.html");
  writeFileSync(file, `<!doctype html><meta http-equiv="refresh" content="0;url=${link}">`, { mode: 0o600 });
  void openBrowser(pathToFileURL(file));
}

export async function openConsole(cwd: string, { port, browser }: { port?: number; browser: boolean }): Promise<void> {
  refuseInsidePortal("open the console");
  const portal = openPortal(cwd);
  const key = newToken();
  const listen = (port: number) =>
    startServer(portal, { host: "127.0.0.1", port }, (closing) => ({
      authenticate: acceptKey(key, closing),
      coversAll: true,
    }));
  const server = await (port === undefined ? listen(DEFAULT_PORT).catch(() => listen(0)) : listen(port));
  serveUntilStopped(server);
  const link = `${boundUrl(server.address)}/#key=${key}`;
  print(link);
  warn("Whoever has this address can approve requests, until Ctrl-C ends the console.");
  if (browser) openPrivately(link);
}
