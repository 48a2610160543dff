import { join } from "node:path";
import { Kysely, sql } from "kysely";
import { writeAtomically } from "../../base/files/atomic.js";
import { readSmallText } from "../../base/formats/small-text.js";
import type { Backend } from "../backend.js";
import type { Locks } from "../locks.js";
import { migrate, refuseNewer, type Versioning } from "../migrations.js";
import type { Database, Tables } from "../tables.js";
import { contentRows } from "./contents.js";
import { dialectFor } from "./driver.js";
import { PostgresPeers } from "./peers.js";
import { repositoryName } from "./repository-name.js";
import { describeDatabase, serverFor } from "./server.js";
import { DATABASE_MARKER, type SharedStoreConfig } from "./sharing.js";

const versioning: Versioning = {
  async read(db) {
    const { rows } = await sql<{ version: number }>`select version from repository`.execute(db);
    return rows[0]?.version ?? 0;
  },
  async write(db, version) {
    await sql`update repository set version = ${version}`.execute(db);
  },
};

async function hasSchema(db: Database, schema: string): Promise<boolean> {
  const query = sql`select from pg_namespace where nspname = ${schema}`;
  return (await query.execute(db)).rows.length > 0;
}

/** Creates the repository's own schema, with the two tables that only PostgreSQL needs. Migrations add the others. */
async function createSchema(db: Database, schema: string, name: string): Promise<void> {
  if (await hasSchema(db, schema)) return;
  await db.transaction().execute(async (transaction) => {
    if (await hasSchema(transaction, schema)) return;
    await sql`
      create schema ${sql.id(schema)}
        create table repository (name text not null, version integer not null)
        create table contents (hash text collate "C", part integer, bytes bytea not null, primary key (hash, part))`.execute(
      transaction,
    );
    await sql`insert into repository values (${name}, 0)`.execute(transaction);
  });
}

export async function openPostgres(stateFolder: string, locks: Locks, sharing: SharedStoreConfig): Promise<Backend> {
  const name = await repositoryName(sharing);
  const server = serverFor(sharing.url, name);
  const db = new Kysely<Tables>({ dialect: dialectFor(server) });
  try {
    await createSchema(db, server.schema, name);
    refuseNewer(await versioning.read(db));
    await migrate(db, versioning);
    const mark = `${describeDatabase(sharing.url)}\n`;
    if (readSmallText(stateFolder, DATABASE_MARKER, []) !== mark)
      writeAtomically(join(stateFolder, DATABASE_MARKER), mark);
  } catch (error) {
    await db.destroy();
    throw server.toToolError(error);
  }
  const peers = new PostgresPeers(server, db, locks);
  return {
    db,
    peers,
    contents: contentRows(db, join(stateFolder, "cache", "artifacts")),
    machine: sharing.machine(),
    async close() {
      await peers.close();
      await db.destroy();
    },
  };
}
