import * as z from "zod";
import { ToolError } from "../../base/errors.js";
import { describeProblem } from "../../base/formats/typed-file.js";
import { byteLength, clip } from "../../base/text.js";
import type { Catalog } from "../../catalog/catalog.js";
import type { Binding, ToolEntry } from "../../catalog/entry.js";
import { signatureOf } from "../../catalog/schema/signature.js";
import type { Look } from "../../portal/look.js";
import type { Portal } from "../../portal/portal.js";
import { categoriesOf, inCategory } from "../../tools/tools/summary.js";
import { forPeople } from "../doctor/finding.js";
import { parsed } from "./reply.js";
import type { Steering, ToolDetail, ToolList, ToolSummary } from "./wire.js";

const MOST_LISTED = 300;
const MOST_FOUND = 30;

const FILTER = z.object({
  query: z.string().trim().max(2000).optional(),
  category: z.string().optional(),
  core: z.enum(["yes", "no"]).optional(),
});

const isCore = ({ core }: Catalog, tool: ToolEntry) => core.some(({ name }) => name === tool.name);

function sourceOf(binding: Binding): string {
  if (binding.kind === "builtin") return "built in";
  if (binding.kind === "mcp") return `the MCP server ${binding.server}`;
  return binding.kind === "cli" ? `the command ${binding.command}` : binding.file;
}

async function summarize({ lacks }: Look, catalog: Catalog, tool: ToolEntry): Promise<ToolSummary> {
  const lack = await lacks(tool);
  return {
    name: tool.name,
    description: clip(tool.description, 200),
    effect: tool.effect,
    core: isCore(catalog, tool),
    lack: lack ? { message: lack.message, next: forPeople(lack.next) } : null,
  };
}

export async function readTools(look: Look, filter: unknown): Promise<ToolList> {
  const { query, category, core } = parsed(FILTER, filter);
  const catalog = await look.catalog.current();
  const wanted = inCategory(catalog, category);
  const accept = (tool: ToolEntry) => wanted(tool) && (!core || isCore(catalog, tool) === (core === "yes"));
  const found = query ? await catalog.search(query, { limit: MOST_FOUND, accept }) : catalog.tools.filter(accept);
  return {
    tools: await Promise.all(found.slice(0, MOST_LISTED).map((tool) => summarize(look, catalog, tool))),
    total: found.length,
    categories: categoriesOf(catalog),
    problems: [
      ...catalog.problems.map(describeProblem),
      ...catalog.servers.flatMap(({ config, failure }) => (failure ? `${config.name}: ${failure.message}` : [])),
    ],
  };
}

export async function readTool(look: Look, name: string): Promise<ToolDetail> {
  const catalog = await look.catalog.current();
  const tool = catalog.tools.find((known) => known.name === name);
  if (!tool)
    throw new ToolError("NOT_FOUND", `There is no tool "${clip(name, 100)}".`, { next: "Search the catalog." });
  const { description, category, timeout, inputSchema, notes = null, example = null } = tool;
  return {
    ...(await summarize(look, catalog, tool)),
    ...{ description, category, timeout, inputSchema, notes, example },
    source: sourceOf(tool.binding),
    signature: signatureOf(tool),
  };
}

export async function readSteering(portal: Portal, taskSession: string | undefined): Promise<Steering> {
  const [text, { limits }] = await Promise.all([
    portal.steering(taskSession ? { taskSession } : {}),
    portal.settings(),
  ]);
  return { text, bytes: byteLength(text), limit: limits.steering_bytes };
}
