import type { Counts, Usage, UsageFilter } from "../records.js";
import type { Database } from "../tables.js";
import { SPANS, sumTallies } from "./tallies.js";
import { fitsFilter } from "./tool-filter.js";

interface Band {
  calls: number;
  totalMs: number;
}

/** Estimates a percentile as the mean duration of the bucket that contains it. `bands` must be sorted fastest first. */
function percentile(bands: Band[], share: number): number | null {
  const calls = bands.reduce((sum, band) => sum + band.calls, 0);
  let seen = 0;
  for (const band of bands) {
    seen += band.calls;
    if (seen >= calls * share) return Math.round(band.totalMs / band.calls);
  }
  return null;
}

/**
 * Counts interrupted calls from their traces, which are few. A call whose portal died never ended, so it is in no tally.
 * One that a hook closed has a duration, and the tallies already have it among their calls.
 */
async function interruptedCalls(db: Database, { by, since }: UsageFilter) {
  const span = SPANS[by];
  const traces = await db
    .selectFrom("traces")
    .select(["tool", "startedAt", "durationMs"])
    .where("status", "=", "interrupted")
    .where((eb) => eb(eb("startedAt", "+", eb.fn.coalesce("durationMs", eb.lit(0))), ">", since - span))
    .execute();
  return traces
    .map(({ tool, startedAt, durationMs }) => ({
      tool,
      at: Math.floor((startedAt + (durationMs ?? 0)) / span) * span,
      calls: Number(durationMs === null),
      interrupted: 1,
    }))
    .filter(({ at }) => at > since - span);
}

function sumBy<Row extends Partial<Counts>, Key>(rows: Row[], keyOf: (row: Row) => Key): [Key, Counts][] {
  const sums = new Map<Key, Counts>();
  for (const row of rows) {
    const sum = sums.get(keyOf(row)) ?? { calls: 0, errors: 0, interrupted: 0 };
    for (const field of ["calls", "errors", "interrupted"] as const) sum[field] += row[field] ?? 0;
    sums.set(keyOf(row), sum);
  }
  return [...sums];
}

export async function readUsage(db: Database, filter: UsageFilter): Promise<Usage> {
  const fits = ({ tool }: { tool: string }) => !filter.tool || fitsFilter(tool, filter.tool);
  const interrupted = (await interruptedCalls(db, filter)).filter(fits);
  const allBands = await sumTallies(db, filter)
    .select(({ fn }) => ["tool", fn.sum<number>("totalMs").as("totalMs")])
    .groupBy(["tool", "band"])
    .orderBy("band")
    .execute();
  const bands = allBands.filter(fits);
  const tools = sumBy([...bands, ...interrupted], ({ tool }) => tool).map(([tool, counts]) => {
    const own = bands.filter((band) => band.tool === tool);
    return { tool, ...counts, p50Ms: percentile(own, 0.5), p95Ms: percentile(own, 0.95) };
  });
  if (tools.length === 0) return { tools, periods: [] };

  const names = tools.map(({ tool }) => tool);
  const tallied = await sumTallies(db, filter)
    .select("period as at")
    .$if(Boolean(filter.tool), (query) => query.where("tool", "in", names))
    .groupBy("period")
    .execute();
  const periods = sumBy([...tallied, ...interrupted], ({ at }) => at).map(([at, counts]) => ({ at, ...counts }));
  return {
    tools: tools.sort((a, b) => b.calls - a.calls || (a.tool < b.tool ? -1 : 1)),
    periods: periods.sort((a, b) => a.at - b.at),
  };
}
