import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { startConsole } from "./client.mjs";
import { makeRepository, report, takeTurns } from "./measure.mjs";

const [FEW, MANY] = [10_000, 1_000_000];
const WEEK_MS = 7 * 24 * 3_600_000;
const TOOLS = "fs.read fs.read fs.read fs.search fs.edit fs.write git.diff git.status shell.run verify batch".split(
  " ",
);

/** A week of calls in 200 tasks: one in 53 fails, and one in 7 is inside another. The counts are the store's own. */
function fill(root, traces, now) {
  const db = new DatabaseSync(join(root, ".git/toolcrib/store.db"), { timeout: 5000 });
  db.exec(`
    pragma cache_size = -400000;
    with recursive numbers(n) as (select 1 union all select n + 1 from numbers where n < ${traces})
    insert into traces (id, tool, effect, task, parent, caller, input, status, startedAt, durationMs)
    select printf('%032x', n), '${JSON.stringify(TOOLS)}' ->> (n % ${TOOLS.length}), 'read',
      'tsk_' || (n * 200 / ${traces}), iif(n % 7 = 0, printf('%032x', n - 1), null), 'bench', '{"path":"src/a.ts"}',
      iif(n % 53 = 0, 'error', 'ok'), ${now - WEEK_MS} + n * ${WEEK_MS / traces}, 1 << (n % 13)
    from numbers;
    insert into tallies (span, period, tool, band, calls, errors, totalMs)
    select span, cast(startedAt / span as integer) * span, tool, round(2 * log2(durationMs + 1)),
      count(*), sum(status = 'error'), sum(durationMs)
    from traces, (select 60000 as span union select 3600000)
    where span > 60000 or startedAt > ${now - WEEK_MS / 7}
    group by 1, 2, 3, 4;
    pragma wal_checkpoint(truncate);`);
  db.close();
}

export default async function consolePart() {
  const now = Date.now();
  const consoles = {};
  try {
    for (const traces of [FEW, MANY]) {
      const root = makeRepository();
      consoles[traces] = await startConsole(root);
      await consoles[traces].get("pulse");
      fill(root, traces, now);
    }
    // Counts grow with the hours, tools and durations that occur, and a million calls fill more of those.
    const reads = [
      ["the live poll", "pulse", 2],
      ["newest calls", "traces", 2],
      ["a page from days ago", `traces?before=${now - WEEK_MS / 2}_0`, 2],
      ["one tool", "traces?tool=verify", 2],
      ["a family of tools", "traces?tool=fs.*", 2],
      ["errors", "traces?status=error", 2],
      ["one task", "traces?task=tsk_100", 2],
      ["inner calls", `traces?parent=${"6".padStart(32, "0")}`, 2],
      ["one task's errors", "traces?task=tsk_100&status=error"],
      ["a tool that never failed", "traces?tool=task.start&status=error"],
      ["charts of an hour", "usage?range=hour"],
      ["charts of a week", "usage?range=week"],
    ];
    for (const [name, path, atMost] of reads) {
      const timed = (traces) => async () => {
        const started = performance.now();
        await consoles[traces].get(path);
        return performance.now() - started;
      };
      const { few, many } = await takeTurns({ few: timed(FEW), many: timed(MANY) }, 21);
      report(`${name}, a million traces`, many / few, "x 10,000", {
        atMost,
        detail: `${many.toFixed(1)} ms, ${few.toFixed(1)} ms`,
      });
    }
  } finally {
    await Promise.all(Object.values(consoles).map((server) => server.stop()));
  }
}
