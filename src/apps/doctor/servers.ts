import type { Repository } from "../../base/git/repository.js";
import { openPortal } from "../../portal/portal.js";
import { configsOf, readConfig } from "../../sources/config.js";
import { configFileOf, LOCAL_CONFIG_FILE } from "../../sources/manifest-files.js";
import { mcpSource } from "../../sources/mcp/source.js";
import { exposureOfLocalConfig } from "../setup/local-config.js";
import { type Finding, fault, forPeople, ok, warning } from "./finding.js";

/** Checks that the person's own config file is private, and that each MCP server starts and lists its tools. */
export async function checkServers(repository: Repository): Promise<Finding[]> {
  const exposures = await exposureOfLocalConfig(repository);
  const warnings = exposures.map(({ message, fix }) => warning(LOCAL_CONFIG_FILE, message, fix));
  return [...warnings, ...(await startServers(repository))];
}

async function startServers({ main }: Repository): Promise<Finding[]> {
  const servers = configsOf(mcpSource, await readConfig(main));
  if (servers.length === 0) return [];
  const portal = openPortal(main);
  const findings = servers.map(async (config): Promise<Finding> => {
    const subject = `server ${config.name}`;
    const off = portal.servers.whyDisabled(config);
    if (off)
      return config.enabled === false
        ? ok(subject, "It is turned off.")
        : warning(subject, `It is off: ${off.message}.`, forPeople(off.next));
    const failure = await portal.servers.list(config);
    if (!failure) return ok(subject, `It lists its tools${config.from ? `. It came from ${config.from}` : ""}.`);
    const fix =
      failure.code === "UNAVAILABLE"
        ? forPeople(failure.next)
        : `Mend its entry in ${configFileOf(config)}, or the server.`;
    return fault(subject, `It is unavailable: ${failure.message}`, fix);
  });
  return Promise.all(findings).finally(() => portal.close());
}
