import { ToolError } from "../../base/errors.js";
import { plainName } from "../../base/nearest.js";
import type { Catalog } from "../../catalog/catalog.js";
import type { ToolEntry } from "../../catalog/entry.js";
import type { BuiltinContext } from "../../tools/context.js";
import type { Services } from "../context/services.js";

/** The catalog now. Servers whose tools are not known yet are listed behind it, and waited for up to `patienceMs`. */
export async function currentCatalog(
  { catalog, servers }: Services,
  { patienceMs = 0, thorough = false } = {},
): Promise<Catalog> {
  const current = await catalog.current({ thorough });
  return (await servers.listUnknown(current, patienceMs)) ? catalog.current() : current;
}

/** Finds a tool. One that a server may have but that is not known yet is asked for through `ask`, from that server alone. */
export async function findTool(
  services: Services,
  name: string,
  ask: (server: string) => Promise<void>,
  { toCall = false } = {},
): Promise<ToolEntry> {
  const { catalog, servers } = services;
  const known = await catalog.lookUp(name, { toCall });
  if (known) return known;
  const [prefix = ""] = name.split(".");
  const current = await catalog.current();
  const status = current.servers.find(({ config }) => plainName(config.name) === plainName(prefix));
  if (!status) return current.find(name);
  const off = servers.offBecause(status.config);
  if (off)
    throw new ToolError("UNAVAILABLE", `The MCP server ${status.config.name} is unavailable: ${off.message}.`, off);
  // A server that is named like a family of built-in tools is not started for each slip in one of their names.
  if (status.listed && current.tools.some(({ category, binding }) => category === prefix && binding.kind !== "mcp"))
    return current.find(name);
  await ask(status.config.name);
  return catalog.find(name);
}

/** Has a server tell its tools, for the checkout of that call. */
export async function reach({ servers }: BuiltinContext, server: string): Promise<void> {
  const [route, { send }] = await Promise.all([servers.route(server), import("../../sources/mcp/calling.js")]);
  await send(route, true, (connection) => connection.refresh(route.signal));
}
