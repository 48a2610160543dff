import { sql } from "kysely";
import pg from "pg";
import { poll, within } from "../../base/waiting.js";
import type { Peers } from "../backend.js";
import type { Locks } from "../locks.js";
import type { Database } from "../tables.js";
import { type Server, sessionSetup } from "./server.js";

const RECONNECT_MS = 1000;
const CLOSE_TIMEOUT_MS = 1000;

/**
 * Tells which processes are alive, and provides locks, across machines. Both use the advisory locks of one PostgreSQL
 * session, which are released when this process ends.
 */
export class PostgresPeers implements Peers {
  #session: Promise<pg.Client> | undefined;
  #lastQuery: Promise<unknown> = Promise.resolve();
  #isClosed = false;

  constructor(
    private readonly server: Server,
    private readonly db: Database,
    private readonly locks: Locks,
  ) {}

  #connect(): Promise<pg.Client> {
    if (this.#session) return this.#session;
    const client = new pg.Client(this.server.config);
    const open = async () => {
      await client.connect();
      // Take the presence lock as shared, so that it is granted even if the server still holds it for a broken session.
      await client.query(
        `${sessionSetup(this.server)}; select pg_advisory_lock_shared(${this.server.lockOf(this.locks.presence())})`,
      );
    };
    const onLost = () => {
      if (this.#session !== session) return;
      this.#session = undefined;
      client.end().catch(() => {});
      setTimeout(() => {
        if (!this.#isClosed) this.#connect().catch(() => {});
      }, RECONNECT_MS).unref();
    };
    const session = open().then(
      () => {
        // Unref the socket, so that a program that forgets to close its workspace can still exit.
        if ("unref" in client && typeof client.unref === "function") client.unref();
        return client;
      },
      (error: unknown) => {
        onLost();
        throw this.server.toToolError(error);
      },
    );
    client.on("error", onLost).on("end", onLost);
    this.#session = session;
    return session;
  }

  /**
   * Runs a lock function on the session, one at a time. A failure ends the session, because its locks are then unknown.
   */
  #query(client: pg.Client, call: string): Promise<boolean> {
    const answer = this.#lastQuery.then(() => client.query(`select ${call} as yes`));
    this.#lastQuery = answer.catch(() => client.end().catch(() => {}));
    return answer.then(
      ({ rows }) => rows[0].yes === true,
      (error: unknown) => Promise.reject(this.server.toToolError(error)),
    );
  }

  async presence(): Promise<string> {
    await this.#connect();
    return this.locks.presence();
  }

  async isPresent(id: string): Promise<boolean> {
    if (this.locks.isPresent(id)) return true;
    // For 3 seconds after a server restart, count every process as present, so that each can take its lock again.
    const { rows } = await sql<{ present: boolean }>`
      select pg_postmaster_start_time() > now() - interval '3 seconds' or exists (
        select from pg_locks where locktype = 'advisory' and granted
          and (classid::bigint << 32 | objid::bigint) = ${this.server.lockOf(id)}
      ) as present`.execute(this.db);
    return rows[0]?.present === true;
  }

  hold<T>(name: string, action: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    const lock = this.server.lockOf(`lock ${name}`);
    const withAdvisoryLock = async () => {
      const client = await this.#connect();
      await poll(async () => (await this.#query(client, `pg_try_advisory_lock(${lock})`)) || undefined, signal);
      try {
        return await action();
      } finally {
        await this.#query(client, `pg_advisory_unlock(${lock})`).catch(() => {});
      }
    };
    // PostgreSQL lets a session take the same lock twice, so callers on this machine first queue for a local lock.
    return this.locks.hold(name, withAdvisoryLock, signal);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    const ended = this.#session?.then((client) => client.end()).catch(() => {});
    // The session's socket is unref'd. The timer in `within` keeps the process from exiting here, in mid-command.
    if (ended) await within(ended, CLOSE_TIMEOUT_MS);
  }
}
