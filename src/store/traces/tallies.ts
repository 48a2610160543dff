import type { Trace, UsageFilter } from "../records.js";
import type { Database, Tables } from "../tables.js";

type Tally = Tables["tallies"];

export const SPANS = { minute: 60_000, hour: 3_600_000 };
const ROWS_PER_STATEMENT = 500;

/** The histogram bucket for a duration. The scale is logarithmic, with two buckets for each doubling. */
const bandOf = (ms: number) => Math.round(2 * Math.log2(ms + 1));

/** Counts ended calls by period, tool and duration bucket, so that charts need not read the traces themselves. */
export function talliesOf(traces: Trace[]): Tally[] {
  const tallies = new Map<string, Tally>();
  for (const { tool, status, startedAt, durationMs } of traces) {
    const ms = durationMs ?? 0;
    const band = bandOf(ms);
    for (const span of Object.values(SPANS)) {
      const period = Math.floor((startedAt + ms) / span) * span;
      const key = `${span} ${period} ${band} ${tool}`;
      const tally = tallies.get(key) ?? { span, period, tool, band, calls: 0, errors: 0, totalMs: 0 };
      tally.calls++;
      tally.errors += Number(status === "error");
      tally.totalMs += ms;
      tallies.set(key, tally);
    }
  }
  return [...tallies.values()];
}

export async function addTallies(db: Database, tallies: Tally[]): Promise<void> {
  for (let start = 0; start < tallies.length; start += ROWS_PER_STATEMENT) {
    await db
      .insertInto("tallies")
      .values(tallies.slice(start, start + ROWS_PER_STATEMENT))
      .onConflict((conflict) =>
        conflict.columns(["span", "period", "tool", "band"]).doUpdateSet((eb) => ({
          calls: eb("tallies.calls", "+", eb.ref("excluded.calls")),
          errors: eb("tallies.errors", "+", eb.ref("excluded.errors")),
          totalMs: eb("tallies.totalMs", "+", eb.ref("excluded.totalMs")),
        })),
      )
      .execute();
  }
}

/** Builds a query that sums the calls and errors of a time range. Callers add their own grouping. */
export function sumTallies(db: Database, { by, since }: UsageFilter) {
  const span = SPANS[by];
  return db
    .selectFrom("tallies")
    .select(({ fn }) => [fn.sum<number>("calls").as("calls"), fn.sum<number>("errors").as("errors")])
    .where("span", "=", span)
    .where("period", ">", since - span);
}
