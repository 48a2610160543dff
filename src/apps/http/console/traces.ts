import * as z from "zod";
import type { Store } from "../../../store/records.js";
import { SPANS } from "../../../store/traces/tallies.js";
import { parseInput } from "./reply.js";
import type { Chart, TracePage } from "./wire.js";

const PAGE_SIZE = 60;

const name = z.string().max(300).optional();

const FILTER = z.object({
  tool: name,
  task: name,
  parent: name,
  status: z.enum(["running", "ok", "error", "approval_required", "interrupted"]).optional(),
  before: z
    .string()
    .regex(/^\d{1,16}(\.\d+)?_\w+$/, "Give the `older` of an earlier page")
    .transform((cursor) => ({ startedAt: Number.parseFloat(cursor), id: cursor.slice(cursor.indexOf("_") + 1) }))
    .optional(),
});

const RANGES = {
  hour: { by: "minute", periods: 60 },
  day: { by: "hour", periods: 24 },
  week: { by: "hour", periods: 7 * 24 },
} as const;

const RANGE = z.object({ tool: name, range: z.enum(["hour", "day", "week"]).default("hour") });

export async function readTraces({ traces }: Store, query: unknown): Promise<TracePage> {
  const filter = parseInput(FILTER, query);
  // A tool or status filter also matches inner calls. Otherwise `null` selects top-level calls only, and the page shows
  // inner calls under their parent.
  const parent = filter.parent ?? (filter.tool || filter.status ? undefined : null);
  const found = await traces.list({ ...filter, parent, limit: PAGE_SIZE + 1 });
  const last = found.length > PAGE_SIZE ? found[PAGE_SIZE - 1] : undefined;
  return { traces: found.slice(0, PAGE_SIZE), older: last ? `${last.startedAt}_${last.id}` : null };
}

export async function readChart({ traces }: Store, query: unknown): Promise<Chart> {
  const { tool, range } = parseInput(RANGE, query);
  const { by, periods } = RANGES[range];
  const stepMs = SPANS[by];
  const to = Math.floor(Date.now() / stepMs) * stepMs;
  const from = to - (periods - 1) * stepMs;
  return { ...(await traces.usage({ by, since: from, tool })), from, to, stepMs };
}
