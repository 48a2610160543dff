import { setImmediate as nextTurn } from "node:timers/promises";
import { OUTCOME_LIFETIME_MS } from "./outcomes.js";
import type { Artifacts, Retention } from "./records.js";
import type { Database } from "./tables.js";
import { SPANS } from "./traces/tallies.js";

export const DAY_MS = 24 * 3600 * 1000;
export const PRUNE_INTERVAL_MS = 3600 * 1000;
/** Traces are deleted in small batches, so that calls can get the write lock and the event loop in between. */
const TRACES_PER_STEP = 2000;

/** Whether this process should prune now. One atomic statement decides, so if many processes ask at once, one wins. */
export async function claimPruneRun(db: Database, now: number): Promise<boolean> {
  const { numInsertedOrUpdatedRows } = await db
    .insertInto("chores")
    .values({ name: "prune", ranAt: now })
    .onConflict((conflict) =>
      conflict
        .column("name")
        .doUpdateSet({ ranAt: now })
        .where("chores.ranAt", "<", now - PRUNE_INTERVAL_MS),
    )
    .executeTakeFirstOrThrow();
  return Boolean(numInsertedOrUpdatedRows);
}

async function pruneTraces(db: Database, oldest: number, maxTraces: number): Promise<void> {
  const lastKept = await db
    .selectFrom("traces")
    .select("startedAt")
    .orderBy("startedAt", "desc")
    .limit(1)
    .offset(maxTraces - 1)
    .executeTakeFirst();
  const expired = db
    .selectFrom("traces")
    .select("id")
    .where("startedAt", "<", Math.max(oldest, lastKept?.startedAt ?? 0))
    .limit(TRACES_PER_STEP);
  while ((await db.deleteFrom("traces").where("id", "in", expired).executeTakeFirstOrThrow()).numDeletedRows > 0) {
    await nextTurn();
  }
}

async function expiredArtifacts(db: Database, oldest: number, outputBytes: number): Promise<string[]> {
  const outputs = await db
    .selectFrom("artifacts")
    .select(["id", "bytes", "createdAt"])
    .where("kind", "=", "output")
    .orderBy("createdAt", "desc")
    .orderBy("version", "desc")
    .execute();
  let total = 0;
  const surplus = outputs.filter(({ bytes, createdAt }) => {
    total += bytes;
    return createdAt < oldest || total > outputBytes;
  });
  // An old version's age counts from when a newer version replaced it. The latest version is never pruned.
  const replaced = await db
    .selectFrom("artifacts as old")
    .select("old.id")
    .where("old.kind", "=", "saved")
    .where(({ exists, selectFrom }) =>
      exists(
        selectFrom("artifacts as newer")
          .select("newer.id")
          .whereRef("newer.name", "=", "old.name")
          .whereRef("newer.task", "=", "old.task")
          .whereRef("newer.version", ">", "old.version")
          .where("newer.kind", "=", "saved")
          .where("newer.createdAt", "<", oldest),
      ),
    )
    .execute();
  return [...surplus, ...replaced].map(({ id }) => id);
}

export async function prune(db: Database, artifacts: Artifacts, retention: Retention, now: number): Promise<void> {
  const oldest = now - retention.days * DAY_MS;
  await db
    .deleteFrom("outcomes")
    .where("createdAt", "<=", now - OUTCOME_LIFETIME_MS)
    .execute();
  await db.deleteFrom("approvals").where("expiresAt", "<", oldest).execute();
  const live = db.selectFrom("tasks").select("id").where("status", "!=", "finished");
  await db
    .deleteFrom("stamps")
    .where("createdAt", "<", oldest)
    .where((eb) => eb.or([eb("task", "is", null), eb("task", "not in", live)]))
    .execute();
  // A finished task stays while another builds on it, because syncing that one asks what became of its parent.
  const parents = db
    .selectFrom("tasks")
    .select("parent")
    .where("status", "!=", "finished")
    .where("parent", "is not", null);
  await db
    .deleteFrom("tasks")
    .where("status", "=", "finished")
    .where("finishedAt", "<", oldest)
    .where("id", "not in", parents)
    .execute();
  for (const table of ["messages", "merges"] as const)
    await db.deleteFrom(table).where("task", "not in", db.selectFrom("tasks").select("id")).execute();
  await db.deleteFrom("questions").where("expiresAt", "<", oldest).execute();
  for (const [span, before] of [
    [SPANS.minute, Math.max(oldest, now - DAY_MS)],
    [SPANS.hour, oldest],
  ] as const)
    await db
      .deleteFrom("tallies")
      .where("span", "=", span)
      .where("period", "<", before - span)
      .execute();
  await pruneTraces(db, oldest, retention.traces);
  for (const id of await expiredArtifacts(db, oldest, retention.outputBytes)) await artifacts.remove(id);
}
