import { existsSync, rmSync, statSync } from "node:fs";
import type { Settings } from "../../base/settings/schema.js";
import { MIB } from "../../base/text.js";
import { DAY_MS, PRUNE_INTERVAL_MS } from "../../store/retention.js";
import type { CheckpointDatabase } from "./database.js";

const DELETE_UNUSED_CONTENTS = `
  with recursive used (id) as (
    select content from files union select contentBefore from changes union select contentAfter from changes
    union select base from contents join used using (id)
  )
  delete from contents where id not in (select id from used where id is not null)`;

/** The size of the history: all contents, except those that some checkout has now, since they cannot be dropped. */
const HISTORY_BYTES = `
  select total(length(data)) as bytes from contents
  where id not in (select content from files where content is not null)`;

const sizeOf = ({ path }: CheckpointDatabase) => statSync(path).size;

export const indexPath = (db: CheckpointDatabase, checkout: number): string => `${db.path}.${checkout}.index`;

/** Forgets a checkout's present files, once the checkout is gone. Its checkpoints stay. */
export function forgetFiles(db: CheckpointDatabase, checkout: number): void {
  db.run("delete from files where checkout = ?", checkout);
  db.run("delete from skipped where checkout = ?", checkout);
  db.run("update checkouts set rules = null, indexFingerprint = null where id = ?", checkout);
  rmSync(indexPath(db, checkout), { force: true });
}

/** Deletes the checkpoints before `oldestKept`, and whatever only they needed. */
function deleteBefore(db: CheckpointDatabase, oldestKept: number): void {
  const newest = "(select max(startedAt) from steps where id < ?)";
  db.run(`update pruning set newestDeleted = coalesce(${newest}, newestDeleted)`, oldestKept);
  let deleted = db.run("delete from steps where id < ?", oldestKept).count;
  deleted += db.run("delete from changes where position <= (select min(position) from steps)").count;
  const unused = "select id, root from checkouts where id not in (select checkout from steps)";
  for (const { id } of db.all<{ id: number; root: string }>(unused).filter(({ root }) => !existsSync(root))) {
    forgetFiles(db, id);
    deleted += db.run("delete from checkouts where id = ?", id).count;
  }
  if (deleted > 0) db.run(DELETE_UNUSED_CONTENTS);
}

/**
 * Deletes checkpoints past `[checkpoints] days`, then the oldest until the rest fit in `megabytes`. The newest one always
 * stays. It does nothing until an hour has passed or the database has grown by a tenth of the limit.
 */
export async function pruneIfDue(db: CheckpointDatabase, limits: Settings["checkpoints"], now: number): Promise<void> {
  const maxBytes = limits.megabytes * MIB;
  const last = db.get<{ at: number; bytes: number }>("select at, bytes from pruning");
  if (last && now < last.at + PRUNE_INTERVAL_MS && sizeOf(db) < last.bytes + maxBytes / 10) return;
  await db.transaction(() => {
    const steps = db.all<{ id: number; startedAt: number }>("select id, startedAt from steps order by id");
    const recent = steps.filter(({ startedAt }) => startedAt >= now - limits.days * DAY_MS);
    const isTooLarge = () => (db.get<{ bytes: number }>(HISTORY_BYTES)?.bytes ?? 0) > maxBytes;
    let kept = recent.length > 0 ? recent : steps.slice(-1);
    deleteBefore(db, kept[0]?.id ?? 0);
    while (kept.length > 1 && isTooLarge()) {
      kept = kept.slice(Math.ceil(kept.length / 10));
      deleteBefore(db, kept[0]?.id ?? 0);
    }
  });
  await db.shrink();
  await db.transaction(() => db.run("update pruning set at = ?, bytes = ?", now, sizeOf(db)));
}
