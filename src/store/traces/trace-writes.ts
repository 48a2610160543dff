import type { CompiledQuery } from "kysely";
import type { Trace } from "../records.js";
import type { Database, Tables } from "../tables.js";

/** The columns that can change after a call has been stored as `running`. */
const MUTABLE_COLUMNS = [
  "tool",
  "effect",
  "input",
  "approvedBy",
  "task",
  "status",
  "result",
  "errorCode",
  "errorMessage",
  "artifactId",
  "durationMs",
] as const;
const COLUMNS = ["id", "parent", "caller", "startedAt", ...MUTABLE_COLUMNS] as const;
const ROWS_PER_STATEMENT = [64, 8, 1];

function compile(db: Database, traces: Trace[]): CompiledQuery {
  const rowOf = (trace: Trace) =>
    Object.fromEntries([...COLUMNS.map((name) => [name, trace[name] ?? null]), ["owner", null]]);
  return db
    .insertInto("traces")
    .values(traces.map((trace): Tables["traces"] => rowOf(trace)))
    .onConflict((conflict) =>
      conflict
        .column("id")
        .doUpdateSet(({ ref }) =>
          Object.fromEntries([...MUTABLE_COLUMNS, "owner" as const].map((name) => [name, ref(`excluded.${name}`)])),
        )
        // Never overwrite an ended call: the `running` row of a slow read may be written after its final row.
        .where("traces.durationMs", "is", null),
    )
    .compile();
}

/**
 * Returns a function that inserts or updates traces. Compiling a statement costs more than running it, so one is cached
 * for each size in `ROWS_PER_STATEMENT`.
 */
export function traceWriter() {
  const compiled = new Map<number, CompiledQuery>();
  return async (db: Database, traces: Trace[], owner: string | null): Promise<void> => {
    for (let start = 0; start < traces.length; ) {
      const count = ROWS_PER_STATEMENT.find((size) => size <= traces.length - start) ?? 1;
      const some = traces.slice(start, start + count);
      const query = compiled.get(count) ?? compile(db, some);
      compiled.set(count, query);
      const parameters: unknown[] = [];
      for (const trace of some) {
        for (const name of COLUMNS) parameters.push(trace[name] ?? null);
        parameters.push(owner);
      }
      await db.executeQuery({ ...query, parameters });
      start += count;
    }
  };
}
