import { mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { StatementSyncInstance } from "@photostructure/sqlite";
import { ToolError } from "../../base/errors.js";
import { poll } from "../../base/waiting.js";
import type { SqliteFile } from "../../store/sqlite/sqlite-file.js";
import { openSqliteFile, unlessBusy } from "../../store/sqlite/sqlite-file.js";
import { checkpointFolder } from "./ending.js";

const VERSION = 1;
const BUSY_TIMEOUT_MS = 30_000;

const SCHEMA = `
  -- \`owner\` is a task's id, "main", or the path of another worktree. \`rules\` is null until the first whole scan.
  create table checkouts (
    id integer primary key autoincrement, owner text not null unique, root text not null, rules text,
    head text, headFingerprint text, scannedHead text, indexFingerprint text
  );
  -- Each checkout's files as the last scan saw them.
  create table files (
    checkout integer, path text, mode integer not null, content text, size integer not null, stat blob,
    isIndexed integer not null default 0, primary key (checkout, path)
  ) without rowid;
  create index unindexedFiles on files (checkout) where isIndexed = 0;
  create table skipped (checkout integer, path text, reason text not null, primary key (checkout, path)) without rowid;
  -- One row for each call. The changes after \`position\` lead from its checkpoint to the present.
  create table steps (
    id integer primary key autoincrement, checkout integer not null, traceId text not null, tool text not null,
    startedAt integer not null, position integer not null, head text, paths text, runningUntil integer,
    isListed integer not null, isBackground integer not null
  );
  create index runningSteps on steps (checkout) where runningUntil is not null;
  -- \`step\` is null if the change was made outside any call. A mode is null where the file did not exist.
  create table changes (
    position integer primary key autoincrement, checkout integer not null, step integer, path text not null,
    at real not null, modeBefore integer, contentBefore text, modeAfter integer, contentAfter text
  );
  create table contents (
    id text not null unique, base text, depth integer not null, prefix integer not null, suffix integer not null,
    data blob not null
  );
  create table pruning (at integer not null, bytes integer not null, newestDeleted integer not null);
  insert into pruning values (0, 0, 0);
  pragma user_version = ${VERSION};`;

type Value = string | number | Uint8Array | null;

const inodeOf = (path: string) => statSync(path, { throwIfNoEntry: false })?.ino;

/**
 * The SQLite file that holds a repository's checkpoints. It is separate from the store, which a team may keep in
 * PostgreSQL, because files and their secrets must stay on this machine.
 */
export class CheckpointDatabase {
  readonly #file: SqliteFile;
  readonly #inode: number | undefined;
  readonly #statements = new Map<string, StatementSyncInstance>();

  private constructor(readonly path: string) {
    this.#file = openSqliteFile(path);
    this.#inode = inodeOf(path);
  }

  static async open(stateFolder: string): Promise<CheckpointDatabase> {
    mkdirSync(checkpointFolder(stateFolder), { recursive: true, mode: 0o700 });
    const db = new CheckpointDatabase(join(checkpointFolder(stateFolder), "checkpoints.db"));
    try {
      await db.#prepare();
      return db;
    } catch (error) {
      db.close();
      throw error;
    }
  }

  async #prepare(): Promise<void> {
    await this.#whenFree("pragma auto_vacuum = incremental; pragma journal_mode = wal; pragma synchronous = normal");
    const version = () => this.get<{ user_version: number }>("pragma user_version")?.user_version;
    if (version() === 0) await this.transaction(() => version() === 0 && this.#file.exec(SCHEMA));
    if (version() !== VERSION)
      throw new ToolError("CONFIG_ERROR", `A newer toolcrib wrote ${this.path}.`, {
        next: "Ask the user to update toolcrib.",
      });
  }

  /** Runs `sql` and then `action` as soon as no other process holds the write lock. */
  async #whenFree(sql: string, action = () => {}): Promise<void> {
    const deadline = Date.now() + BUSY_TIMEOUT_MS;
    const exec = () => {
      this.#file.exec(sql);
      return true;
    };
    const attempt = () => {
      const isFree = Date.now() > deadline ? exec() : unlessBusy(exec);
      if (isFree) action();
      return isFree;
    };
    await poll(attempt, undefined, 10);
  }

  #statement(sql: string): StatementSyncInstance {
    const statement = this.#statements.get(sql) ?? this.#file.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  all<Row>(sql: string, ...values: Value[]): Row[] {
    return this.#statement(sql).all(...values);
  }

  get<Row>(sql: string, ...values: Value[]): Row | undefined {
    return this.#statement(sql).get(...values);
  }

  /** Runs a statement that writes. Call it only inside `transaction`. */
  run(sql: string, ...values: Value[]): { id: number; count: number } {
    const { lastInsertRowid, changes } = this.#statement(sql).run(...values);
    return { id: Number(lastInsertRowid), count: Number(changes) };
  }

  /** Runs `action` under the write lock. It must be synchronous, because all calls of a portal share one connection. */
  async transaction<T>(action: () => T): Promise<T> {
    const results: T[] = [];
    await this.#whenFree("begin immediate", () => {
      try {
        results.push(action());
        this.#file.exec("commit");
      } finally {
        if (this.#file.isTransaction) this.#file.exec("rollback");
      }
    });
    // The cast is safe: `#whenFree` either ran the action or threw.
    return results[0] as T;
  }

  /** Returns the file's unused pages to the disk. */
  shrink(): Promise<void> {
    return this.#whenFree("pragma incremental_vacuum; pragma wal_checkpoint(truncate)");
  }

  /** Whether someone has deleted or replaced the file since it was opened. */
  get isReplaced(): boolean {
    return inodeOf(this.path) !== this.#inode;
  }

  close(): void {
    if (this.#file.isOpen) this.#file.close();
  }
}
