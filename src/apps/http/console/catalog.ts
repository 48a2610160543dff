import * as z from "zod";
import { ToolError } from "../../../base/errors.js";
import { describeProblem } from "../../../base/formats/small-text.js";
import { byteLength, clip } from "../../../base/text.js";
import type { Catalog } from "../../../catalog/catalog.js";
import type { ToolEntry } from "../../../catalog/entry.js";
import { signatureOf } from "../../../catalog/schema/signature.js";
import { NOT_TRUSTED } from "../../../policy/trust.js";
import type { Portal } from "../../../portal/portal.js";
import { runnerOf } from "../../../sources/sources.js";
import type { CheckoutContext } from "../../../tools/tool-context.js";
import { findTools } from "../../../tools/tools/find-tools.js";
import { categoriesOf, inCategory } from "../../../tools/tools/summary.js";
import { forPeople } from "../../doctor/finding.js";
import { parseInput } from "./reply.js";
import type { Steering, ToolDetail, ToolList, ToolSummary } from "./wire.js";

const MAX_LISTED_TOOLS = 300;
const MAX_SEARCH_RESULTS = 30;

const FILTER = z.object({
  query: z.string().trim().max(2000).optional(),
  category: z.string().optional(),
  core: z.enum(["yes", "no"]).optional(),
});

const isCore = ({ core }: Catalog, tool: ToolEntry) => core.some(({ name }) => name === tool.name);

const isTurnedOff = ({ servers }: Catalog, { binding }: ToolEntry) =>
  "server" in binding && servers.some(({ name, enabled }) => name === binding.server && !enabled);

async function summarize({ lacks }: CheckoutContext, catalog: Catalog, tool: ToolEntry): Promise<ToolSummary> {
  const lack = await lacks(tool);
  // Trust and a server's entry are the same for every process. Variables, PATH and logins are each process's own.
  const isForAll = lack === NOT_TRUSTED || isTurnedOff(catalog, tool);
  return {
    name: tool.name,
    description: clip(tool.description, 200),
    effect: tool.effect,
    core: isCore(catalog, tool),
    lack: lack ? { message: lack.message, next: forPeople(lack.next), isForAll } : null,
  };
}

export async function readTools(context: CheckoutContext, filter: unknown): Promise<ToolList> {
  const { query, category, core } = parseInput(FILTER, filter);
  const catalog = await context.catalog.current();
  const wanted = inCategory(catalog, category);
  const accept = (tool: ToolEntry) => wanted(tool) && (!core || isCore(catalog, tool) === (core === "yes"));
  const found = query
    ? await findTools(context, catalog, query, { limit: MAX_SEARCH_RESULTS, accept })
    : catalog.tools.filter(accept);
  return {
    tools: await Promise.all(found.slice(0, MAX_LISTED_TOOLS).map((tool) => summarize(context, catalog, tool))),
    total: found.length,
    categories: categoriesOf(catalog),
    problems: [
      ...catalog.problems.map(describeProblem),
      ...catalog.servers.flatMap(({ name, failure }) => (failure ? `${name}: ${failure.message}` : [])),
    ],
  };
}

/** A tool's newest call, which tells how it went in a caller's own environment. The catalog also works without a store. */
async function lastCallOf({ store }: CheckoutContext, tool: string): Promise<ToolDetail["lastCall"]> {
  const [trace] = await store.traces.list({ tool, limit: 1 }).catch(() => []);
  if (!trace) return null;
  const { id, caller, startedAt, errorCode, errorMessage } = trace;
  return { id, caller, startedAt, refusal: errorCode === "UNAVAILABLE" ? errorMessage : null };
}

export async function readTool(context: CheckoutContext, name: string): Promise<ToolDetail> {
  const catalog = await context.catalog.current();
  const tool = catalog.tools.find((known) => known.name === name);
  if (!tool)
    throw new ToolError("NOT_FOUND", `There is no tool "${clip(name, 100)}".`, { next: "Search the catalog." });
  const { description, category, timeout, inputSchema, notes = null, example = null } = tool;
  return {
    ...(await summarize(context, catalog, tool)),
    ...{ description, category, timeout, inputSchema, notes, example },
    source: runnerOf(tool).origin(tool.binding),
    signature: signatureOf(tool),
    lastCall: await lastCallOf(context, name),
  };
}

export async function readSteering(portal: Portal, taskSession: string | undefined): Promise<Steering> {
  const [text, { limits }] = await Promise.all([
    portal.steering(taskSession ? { taskSession } : {}),
    portal.settings(),
  ]);
  return { text, bytes: byteLength(text), limit: limits.steering_bytes };
}
