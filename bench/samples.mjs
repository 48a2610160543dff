// Generates any number of sample tools and traces.
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";

export const VERBS = "list get create update delete export import sync rotate verify restart archive".split(" ");
export const NOUNS =
  `account invoice order cluster secret bucket queue report ticket customer release backup certificate dashboard
  alert pipeline image volume policy schedule payment shipment product review message channel token domain record job`.split(
    /\s+/,
  );

export const pick = (words, seed) => words[(Math.imul(seed, 2654435761) >>> 8) % words.length];

function toolFile(index) {
  const verb = pick(VERBS, index);
  const noun = pick(NOUNS, index * 3 + 1);
  const other = pick(NOUNS, index * 7 + 2);
  return [
    `.toolcrib/tools/t${index}.yaml`,
    `name: service${index % 400}.${verb}_${noun}_${index}
description: ${verb} the ${noun} of a ${other} in service${index % 400}. Returns the ${pick(NOUNS, index * 11)} that it touched, with its owner and status.
effect: read
input: {properties: {id: {type: string, description: The id of the ${noun}.}, ${other}: {type: string}}}
run: [echo, "{id}"]\n`,
  ];
}

export const toolFiles = (count) => Object.fromEntries(Array.from({ length: count }, (_, index) => toolFile(index)));

export const WEEK_MS = 7 * 24 * 3_600_000;
const TOOLS = "fs.read fs.read fs.read fs.search fs.edit fs.write git.diff git.status shell.run verify batch".split(
  " ",
);

/**
 * Inserts a week of traces across 200 tasks: one in 53 fails, and one in 7 is an inner call. Also fills the `tallies`
 * table, as the store would.
 */
export function fillTraces(root, traces, now) {
  const db = new DatabaseSync(join(root, ".git/toolcrib/store.db"), { timeout: 5000 });
  db.exec(`
    pragma cache_size = -400000;
    with recursive numbers(n) as (select 1 union all select n + 1 from numbers where n < ${traces})
    insert into traces (id, tool, effect, task, parent, caller, input, status, startedAt, durationMs)
    select printf('%032x', n), '${JSON.stringify(TOOLS)}' ->> (n % ${TOOLS.length}), 'read',
      'tsk_' || (n * 200 / ${traces}), iif(n % 7 = 0, printf('%032x', n - 1), null), 'bench', '{"path":"src/a.ts"}',
      iif(n % 53 = 0, 'error', 'ok'), ${now - WEEK_MS} + n * ${WEEK_MS / traces}, 1 << (n % 13)
    from numbers;
    insert or replace into tallies (span, period, tool, band, calls, errors, totalMs)
    select span, cast(startedAt / span as integer) * span, tool, round(2 * log2(durationMs + 1)),
      count(*), sum(status = 'error'), sum(durationMs)
    from traces, (select 60000 as span union select 3600000)
    where span > 60000 or startedAt > ${now - WEEK_MS / 7}
    group by 1, 2, 3, 4;
    pragma wal_checkpoint(truncate);`);
  db.close();
}
