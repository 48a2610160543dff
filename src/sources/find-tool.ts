import { ToolError } from "../base/errors.js";
import { normalizeName } from "../base/nearest.js";
import type { Catalog } from "../catalog/catalog.js";
import type { ToolEntry } from "../catalog/entry.js";
import type { LiveCatalog } from "./live-catalog.js";
import type { Servers } from "./mcp/servers.js";

interface CatalogServices {
  catalog: LiveCatalog;
  servers: Servers;
}

interface CatalogOptions {
  /** How long to wait for MCP servers whose tools are not known yet. By default, there is no wait. */
  timeoutMs?: number;
}

/** The current catalog. Also starts listing, in the background, the MCP servers whose tools are not known yet. */
export async function currentCatalog(
  { catalog, servers }: CatalogServices,
  options: CatalogOptions = {},
): Promise<Catalog> {
  const current = await catalog.current();
  return (await servers.listUnknown(current, options.timeoutMs ?? 0)) ? catalog.current() : current;
}

/**
 * Finds a tool by name. If the name is unknown but starts with an MCP server's name, `refreshServer` is first called to
 * have that one server list its tools.
 */
export async function findTool(
  { catalog, servers }: CatalogServices,
  name: string,
  refreshServer: (server: string) => Promise<void>,
  { toCall = false } = {},
): Promise<ToolEntry> {
  const known = await catalog.lookUp(name, { toCall });
  if (known) return known;
  const [prefix = ""] = name.split(".");
  const current = await catalog.current();
  const status = current.servers.find((server) => normalizeName(server.name) === normalizeName(prefix));
  if (!status) return current.find(name);
  const off = servers.whyDisabled(status);
  if (off) throw new ToolError("UNAVAILABLE", `The MCP server ${status.name} is unavailable: ${off.message}.`, off);
  // If a server shares its name with built-in tools (such as `git`), a typo in one of those must not start it.
  if (status.listed && current.tools.some((tool) => tool.category === prefix && !status.tools.includes(tool)))
    return current.find(name);
  await refreshServer(status.name);
  return catalog.find(name);
}
