import { ToolError } from "../../../base/errors.js";
import { locateRepository } from "../../../base/git/repository.js";
import { didYouMean } from "../../../base/nearest.js";
import { refuseInsidePortal } from "../../../base/process/ancestry.js";
import { isTrusted } from "../../../policy/trust.js";
import { configsOf, readConfig } from "../../../sources/config.js";
import { sourceName } from "../../../sources/config-values.js";
import { serverUnavailable } from "../../../sources/mcp/calling.js";
import { importedSecrets } from "../../../sources/mcp/connection/credentials.js";
import { loginFile } from "../../../sources/mcp/connection/oauth.js";
import { wantedScopesFile } from "../../../sources/mcp/connection/scopes.js";
import { endpointOf } from "../../../sources/mcp/endpoint.js";
import { logIn } from "../../../sources/mcp/login.js";

import { mcpSource } from "../../../sources/mcp/source.js";
import { openBrowser } from "../open-browser.js";
import { EXIT, print } from "../output.js";
import { withPortal } from "../session.js";

const LOGIN_TIMEOUT_MS = 300_000;

function showLoginPage(url: URL, browser: boolean): void {
  // The remote server chooses this URL, and the system's opener would follow any scheme, such as `file:`.
  if (!/^https?:$/.test(url.protocol)) throw new Error("its login page is no http or https address");
  print(`Log in at:\n${url.href}`);
  if (browser) void openBrowser(url);
}

export async function login(cwd: string, name: string, { browser = true, logout = false }): Promise<number> {
  refuseInsidePortal("log in");
  const repository = locateRepository(cwd);
  const remote = configsOf(mcpSource, await readConfig(repository.main)).filter(({ url }) => url || logout);
  const config = remote.find((server) => server.name === sourceName(name));
  if (!config) {
    const names = remote.map((server) => server.name);
    throw new ToolError(
      "NOT_FOUND",
      `manifest.config.json has no MCP server "${name}" with a url.${didYouMean(name, names)}`,
      {
        next:
          names.length > 0
            ? `Those with one: ${names.join(", ")}.`
            : "A server on stdio takes its credentials from its env.",
      },
    );
  }
  if (!isTrusted(repository) && !logout)
    throw new ToolError("DENIED", "This repository is not trusted, and it names the address.", {
      next: "Look it over, then run toolcrib trust.",
    });
  // Tokens are stored by URL. Drop the headers for a logout, so that it works even if their variables are not set.
  const needed = logout ? { ...config, headers: {} } : config;
  const address = config.url ? endpointOf(needed, repository, { root: repository.main, variables: {} }) : undefined;
  if (logout) {
    if (address && "url" in address) for (const file of [loginFile, wantedScopesFile]) file(address).remove();
    importedSecrets(repository, config.name).remove();
    print(`The tokens and imported secrets for ${config.name} are deleted.`);
    return EXIT.ok;
  }
  if (!address || !("url" in address)) return EXIT.error;
  await logIn(address, (url) => showLoginPage(url, browser), AbortSignal.timeout(LOGIN_TIMEOUT_MS));
  const failure = await withPortal(cwd, (portal) => portal.servers.list(config));
  if (failure) throw serverUnavailable(config, failure);
  print(`Logged in to ${config.name}.`);
  return EXIT.ok;
}
