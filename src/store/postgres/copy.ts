import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { sql } from "kysely";
import { ToolError } from "../../base/errors.js";
import { latestVersion } from "../artifacts.js";
import { type Backend, machineColumns } from "../backend.js";
import type { Locks } from "../locks.js";
import { openSqlite, sqlitePath } from "../sqlite/sqlite.js";
import type { Database, Tables } from "../tables.js";
import { addTallies, talliesOf } from "../traces/tallies.js";
import { openPostgres } from "./postgres.js";
import type { SharedStoreConfig } from "./sharing.js";

/** How many rows of each table are copied at a time. Tables whose rows can be large get small batches. */
const BATCH_SIZES = {
  tasks: 200,
  notes: 200,
  stamps: 200,
  messages: 200,
  questions: 200,
  merges: 200,
  approvals: 20,
  outcomes: 20,
  traces: 500,
};

export interface Copied {
  /** For each kind of record: how many were added, of how many there are. */
  counts: Record<string, { added: number; total: number }>;
  warnings: string[];
}

async function* batchesOf<Name extends keyof Tables>(db: Database, table: Name, size: number) {
  for (let last = 0; ; ) {
    const { rows } = await sql<Tables[Name] & { rowid: number }>`
      select rowid, * from ${sql.table(table)} where rowid > ${last} order by rowid limit ${size}`.execute(db);
    if (rows.length === 0) return;
    last = rows.at(-1)?.rowid ?? last;
    // The cast is safe, because only the added `rowid` column is removed.
    yield rows.map(({ rowid: _rowid, ...row }) => row as unknown as Tables[Name]);
  }
}

async function copyTable(from: Database, to: Backend, table: keyof typeof BATCH_SIZES) {
  const count = { added: 0, total: 0 };
  const placed = table === "tasks" || table === "approvals" ? machineColumns(to.machine) : {};
  for await (const rows of batchesOf(from, table, BATCH_SIZES[table])) {
    await to.db.transaction().execute(async (transaction) => {
      const added = await transaction
        .insertInto(table)
        .values(rows.map((row) => ({ ...row, ...placed })))
        .onConflict((conflict) => conflict.doNothing())
        .returning(sql<string>`${sql.ref(table === "outcomes" ? "traceId" : "id")}`.as("key"))
        .execute();
      const keys = new Set(added.map(({ key }) => key));
      const addedTraces = rows.filter((row) => "startedAt" in row).filter(({ id }) => keys.has(id));
      await addTallies(transaction, talliesOf(addedTraces));
      count.added += added.length;
    });
    count.total += rows.length;
  }
  return count;
}

/** Copies the artifacts, keeping their ids. If another machine has saved the same name, these become later versions. */
async function copyArtifacts(from: Database, source: Backend, { db, contents, peers }: Backend, warnings: string[]) {
  const rows = await from.selectFrom("artifacts").selectAll().orderBy("version").execute();
  let added = 0;
  for (const row of rows) {
    if (await db.selectFrom("artifacts").select("id").where("id", "=", row.id).executeTakeFirst()) continue;
    const file = await source.contents.fileOf(row.hash);
    if (!file) warnings.push(`The content of ${row.id} was already missing.`);
    await peers.hold("artifacts", async () => {
      if (file) await contents.put(row.hash, await readFile(file));
      const latest = await latestVersion(db, row.name, row.task);
      const version = Math.max(row.version, (latest?.version ?? 0) + 1);
      await db
        .insertInto("artifacts")
        .values({ ...row, version })
        .execute();
    });
    added++;
  }
  return { added, total: rows.length };
}

/** Notes that `key` is being copied. Returns false if it has been copied before. */
async function isFirstCopy(db: Database, key: string): Promise<boolean> {
  const mark = sql`insert into copied_tokens values (${key}) on conflict do nothing`;
  return Boolean((await mark.execute(db)).numAffectedRows);
}

/**
 * Copies each token and OAuth client only once, ever. Otherwise a repeated copy would bring back one that has since been
 * revoked.
 */
async function copyTokens(from: Database, { db }: Backend, warnings: string[]) {
  const tokens = await from.selectFrom("tokens").selectAll().execute();
  let added = 0;
  await db.transaction().execute(async (transaction) => {
    await sql`create table if not exists copied_tokens (hash text primary key)`.execute(transaction);
    const existing = await transaction.selectFrom("tokens").selectAll().execute();
    for (const token of tokens) {
      if (!(await isFirstCopy(transaction, token.hash)) || existing.some(({ hash }) => hash === token.hash)) continue;
      const isTaken = existing.some(({ name }) => name === token.name);
      const name = isTaken ? `${token.name}-${token.hash.slice(0, 6)}` : token.name;
      if (isTaken) warnings.push(`The token ${token.name} is now called ${name}, since its name was taken.`);
      await transaction
        .insertInto("tokens")
        .values({ ...token, name })
        .execute();
      for (const secret of await from.selectFrom("oauthSecrets").selectAll().where("token", "=", token.hash).execute())
        await transaction.insertInto("oauthSecrets").values(secret).execute();
      added++;
    }
    for (const client of await from.selectFrom("oauthClients").selectAll().execute()) {
      if (!(await isFirstCopy(transaction, `client ${client.id} ${client.createdAt}`))) continue;
      const insert = transaction
        .insertInto("oauthClients")
        .values(client)
        .onConflict((conflict) => conflict.doNothing());
      if (!(await insert.executeTakeFirstOrThrow()).numInsertedOrUpdatedRows && client.kind === "manual")
        warnings.push(`The client ${client.id} was not copied, since its id was taken. Register it under another.`);
    }
  });
  return { added, total: tokens.length };
}

/** Warns about open tasks from different clones that have the same branch name, since the remote can hold only one. */
async function sharedBranches(db: Database): Promise<string[]> {
  const { rows } = await sql<{ branch: string; ids: string }>`
    select branch, string_agg(id, ' and ' order by "createdAt") as ids from tasks
    where status = 'open' group by branch having count(*) > 1`.execute(db);
  return rows.map(
    ({ branch, ids }) => `${branch} is the branch of ${ids}, in different clones. Push only one until it is finished.`,
  );
}

/**
 * Copies this clone's SQLite store into the shared store. It overwrites nothing, so an interrupted copy can be run
 * again.
 */
export async function copyStore(stateFolder: string, locks: Locks, sharing: SharedStoreConfig): Promise<Copied> {
  if (!existsSync(sqlitePath(stateFolder)))
    throw new ToolError("NOT_FOUND", "This repository has no SQLite store.", { next: "There is nothing to copy." });
  const source = await openSqlite(stateFolder, locks);
  let target: Backend | undefined;
  try {
    const to = await openPostgres(stateFolder, locks, sharing);
    target = to;
    return await source.db.connection().execute(async (from) => {
      // A read transaction gives a consistent snapshot of the SQLite store, and does not block writers.
      await sql`begin`.execute(from);
      const copied: Copied = { counts: {}, warnings: [] };
      copied.counts.artifacts = await copyArtifacts(from, source, to, copied.warnings);
      copied.counts.tokens = await copyTokens(from, to, copied.warnings);
      // Object.keys forgets the type of the keys.
      for (const table of Object.keys(BATCH_SIZES) as (keyof typeof BATCH_SIZES)[])
        copied.counts[table] = await copyTable(from, to, table);
      await sql`commit`.execute(from);
      copied.warnings.push(...(await sharedBranches(to.db)));
      return copied;
    });
  } finally {
    await Promise.all([source.close(), target?.close()]);
  }
}
