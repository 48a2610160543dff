import { join } from "node:path";
import { sha256 } from "../../base/hash.js";
import { openSqliteFile, type SqliteFile, unlessBusy } from "../../store/sqlite/sqlite-file.js";
import { type InstalledModel, modelHome } from "./installed.js";
import { dot } from "./vectors.js";

/** Past this many vectors, the oldest are dropped. With the default model, that is about 200 MB. */
const MAX_VECTORS = 100_000;

const SCHEMA = `
  pragma synchronous = normal;
  pragma secure_delete = on;
  create table if not exists vectors (key text not null unique, vector blob not null);
  create table if not exists queue (text text not null unique);`;

/**
 * One model's vectors, by the hash of their text, and the queue of texts that still need one. All of a person's
 * processes share it. It blocks while another process writes, so a portal uses it only through its worker.
 */
export class VectorCache {
  readonly #file: SqliteFile;
  readonly #select: ReturnType<SqliteFile["prepare"]>;

  constructor({ cache }: Pick<InstalledModel, "cache">) {
    this.#file = openSqliteFile(join(modelHome(), cache));
    try {
      this.#file.exec("pragma busy_timeout = 5000");
      // If two processes create the file at once, one is refused without a wait. The other one sets the mode for both.
      unlessBusy(() => this.#file.exec("pragma journal_mode = wal"));
      this.#file.exec(SCHEMA);
      this.#select = this.#file.prepare("select vector from vectors where key = ?");
    } catch (error) {
      this.#file.close();
      throw error;
    }
  }

  /** A stored vector whose length is not 1 has been damaged. It counts as missing, and so is made again. */
  get(text: string): Float32Array | undefined {
    const bytes: unknown = this.#select.get(sha256(text))?.vector;
    if (!(bytes instanceof Uint8Array) || bytes.length % Float32Array.BYTES_PER_ELEMENT !== 0) return undefined;
    const vector = new Float32Array(Uint8Array.from(bytes).buffer);
    return Math.abs(dot(vector, vector) - 1) < 0.001 ? vector : undefined;
  }

  /** Stores a text's vector, and takes the text out of the queue. */
  put(text: string, vector: Float32Array): void {
    this.#write(() => {
      const insert = this.#file.prepare("insert or replace into vectors values (?, ?)");
      const { lastInsertRowid } = insert.run(sha256(text), new Uint8Array(vector.buffer));
      this.#file.prepare("delete from vectors where rowid <= ?").run(Number(lastInsertRowid) - MAX_VECTORS);
      this.#file.prepare("delete from queue where text = ?").run(text);
    });
  }

  /** Queues those of `texts` that have no vector. They go first, so a small catalog does not wait for a large one. */
  enqueue(texts: string[]): void {
    this.#write(() => {
      const insert = this.#file.prepare("insert or replace into queue values (?)");
      for (const text of texts.toReversed()) if (!this.get(text)) insert.run(text);
    });
  }

  nextQueued(): string | undefined {
    return this.#file.prepare("select text from queue order by rowid desc limit 1").get()?.text;
  }

  countQueued(): number {
    return this.#file.prepare("select count(*) as count from queue").get().count;
  }

  /** Throws if SQLite finds damage anywhere in the file. */
  check(): void {
    const verdict = this.#file.prepare("pragma integrity_check(1)").get().integrity_check;
    if (verdict !== "ok") throw new Error(verdict);
  }

  close(): void {
    this.#file.close();
  }

  #write(action: () => void): void {
    this.#file.exec("begin immediate");
    try {
      action();
      this.#file.exec("commit");
    } finally {
      if (this.#file.isTransaction) this.#file.exec("rollback");
    }
  }
}

export function withVectorCache<T>(model: InstalledModel, action: (cache: VectorCache) => T): T {
  const cache = new VectorCache(model);
  try {
    return action(cache);
  } finally {
    cache.close();
  }
}
