import { existsSync, mkdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import type { StatementSyncInstance } from "@photostructure/sqlite";
import {
  CompiledQuery,
  type DatabaseConnection,
  type Driver,
  Kysely,
  type QueryResult,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
  sql,
} from "kysely";
import { poll } from "../../base/waiting.js";
import type { Backend } from "../backend.js";
import { contentFiles } from "../content-files.js";
import type { Locks } from "../locks.js";
import { migrate, refuseNewer, type Versioning } from "../migrations.js";
import { escapeParameter, unescapeText } from "../stored-text.js";
import type { Tables } from "../tables.js";
import { openSqliteFile, type SqliteFile, unlessBusy, unusable } from "./sqlite-file.js";

const BUSY_TIMEOUT_MS = 15_000;
const CACHED_STATEMENTS = 100;

const versioning: Versioning = {
  async read(db) {
    const { rows } = await sql<{ user_version: number }>`pragma user_version`.execute(db);
    return rows[0]?.user_version ?? 0;
  },
  async write(db, version) {
    await sql`pragma user_version = ${sql.lit(version)}`.execute(db);
  },
};

/** A Kysely driver with a single connection, which serves one query or transaction at a time. */
class SqliteConnection implements DatabaseConnection, Driver {
  readonly #statements = new Map<string, { statement: StatementSyncInstance; reads: boolean }>();
  #queue = Promise.resolve();
  #release = () => {};

  constructor(
    private readonly file: SqliteFile,
    private readonly path: string,
  ) {}

  #execute<Row>({ sql, parameters }: CompiledQuery): QueryResult<Row> {
    let prepared = this.#statements.get(sql);
    if (!prepared) {
      if (this.#statements.size >= CACHED_STATEMENTS) this.#statements.clear();
      const statement = this.file.prepare(sql);
      prepared = { statement, reads: statement.columns().length > 0 };
      this.#statements.set(sql, prepared);
    }
    const values = parameters.map(escapeParameter);
    if (!prepared.reads) return { rows: [], numAffectedRows: BigInt(prepared.statement.run(...values).changes) };
    const rows = prepared.statement.all(...values);
    for (const row of rows)
      for (const column in row) if (typeof row[column] === "string") row[column] = unescapeText(row[column]);
    return { rows };
  }

  async executeQuery<Row>(query: CompiledQuery): Promise<QueryResult<Row>> {
    const deadline = Date.now() + BUSY_TIMEOUT_MS;
    const attempt = () =>
      Date.now() > deadline ? this.#execute<Row>(query) : unlessBusy(() => this.#execute<Row>(query));
    try {
      return await poll(attempt, undefined, 20);
    } catch (error) {
      throw unusable(`The store ${this.path}`, error);
    }
  }

  async *streamQuery<Row>(query: CompiledQuery): AsyncIterableIterator<QueryResult<Row>> {
    yield await this.executeQuery(query);
  }

  async init(): Promise<void> {}

  async acquireConnection(): Promise<DatabaseConnection> {
    const earlier = this.#queue;
    let release = () => {};
    this.#queue = new Promise((resolve) => {
      release = resolve;
    });
    await earlier;
    this.#release = release;
    return this;
  }

  async releaseConnection(): Promise<void> {
    this.#release();
  }

  /**
   * Takes the write lock up front. After a plain BEGIN, a write fails if another process has written since the first
   * read.
   */
  async beginTransaction(): Promise<void> {
    await this.executeQuery(CompiledQuery.raw("begin immediate"));
  }

  async commitTransaction(): Promise<void> {
    await this.executeQuery(CompiledQuery.raw("commit"));
  }

  async rollbackTransaction(): Promise<void> {
    // After some errors, such as a full disk, SQLite has already rolled back.
    if (this.file.isTransaction) await this.executeQuery(CompiledQuery.raw("rollback"));
  }

  async destroy(): Promise<void> {
    await this.#queue;
    this.#statements.clear();
    try {
      // Checkpoint now. SQLite does so on closing, but the driver closes only once its statements are garbage
      // collected.
      this.file.exec("pragma wal_checkpoint(passive)");
    } catch {
      // The file is busy or its disk is full. Nothing is lost, because all commits are in the write-ahead log.
    }
    this.file.close();
  }
}

export const sqlitePath = (stateFolder: string): string => join(stateFolder, "store.db");

const identityOf = (path: string) => statSync(path, { throwIfNoEntry: false })?.ino;

/**
 * Deletes `store.db-shm`, the write-ahead log's index, if `store.db` was moved away without it. Otherwise a new
 * database would share that index with the processes that still have the old database open.
 */
async function dropStrayIndex(path: string, locks: Locks): Promise<void> {
  const isStray = () => existsSync(`${path}-shm`) && !existsSync(path);
  if (isStray())
    await locks.hold("store", () => {
      if (isStray()) rmSync(`${path}-shm`);
    });
}

export async function openSqlite(stateFolder: string, locks: Locks): Promise<Backend> {
  const path = sqlitePath(stateFolder);
  let file: SqliteFile | undefined;
  try {
    mkdirSync(stateFolder, { recursive: true, mode: 0o700 });
    await dropStrayIndex(path, locks);
    file = openSqliteFile(path);
    const identity = identityOf(path);
    const driver = new SqliteConnection(file, path);
    const db = new Kysely<Tables>({
      dialect: {
        createDriver: () => driver,
        createAdapter: () => new SqliteAdapter(),
        createQueryCompiler: () => new SqliteQueryCompiler(),
        createIntrospector: (database) => new SqliteIntrospector(database),
      },
    });
    refuseNewer(await versioning.read(db));
    await sql`pragma journal_mode = wal`.execute(db);
    // In WAL mode, this setting loses nothing if a process dies, and only the last commits in a power cut.
    await sql`pragma synchronous = normal`.execute(db);
    await migrate(db, versioning);
    return {
      db,
      peers: {
        presence: () => locks.presence(),
        isPresent: (id) => locks.isPresent(id),
        // These locks may be held for minutes. With `onWait`, those who wait look less often.
        hold: (name, action, signal) => locks.hold(name, action, signal, () => {}),
      },
      contents: contentFiles(join(stateFolder, "artifacts")),
      isReplaced: () => identityOf(path) !== identity,
      close: () => db.destroy(),
    };
  } catch (error) {
    file?.close();
    throw unusable(`The store ${path}`, error);
  }
}
