import {
  CompiledQuery,
  type DatabaseConnection,
  type DataTypeNode,
  type Dialect,
  type Driver,
  PostgresAdapter,
  PostgresIntrospector,
  PostgresQueryCompiler,
  type QueryResult,
} from "kysely";
import pg from "pg";
import { escapeParameter } from "../stored-text.js";
import { createQueue, type ReleaseSlot } from "./queue.js";
import { CONNECT_TIMEOUT_MS, type Server, sessionSetup } from "./server.js";

const MAX_CONNECTIONS = 4;

/**
 * A client that closes its socket on an error. If a login fails on the client's side, as it does without a password,
 * pg's pool drops the client but leaves the socket open.
 */
class Client extends pg.Client {
  constructor(config?: pg.ClientConfig) {
    super(config);
    this.connection.on("error", () => this.connection.stream.destroy());
  }
}

class Connection implements DatabaseConnection {
  isBroken = false;

  constructor(
    readonly client: pg.PoolClient,
    readonly releaseSlot: ReleaseSlot,
    private readonly server: Server,
  ) {}

  async executeQuery<Row>({ sql, parameters }: CompiledQuery): Promise<QueryResult<Row>> {
    try {
      const { rows, rowCount } = await this.client.query(sql, parameters.map(escapeParameter));
      return { rows, numAffectedRows: BigInt(rowCount ?? 0) };
    } catch (error) {
      // Discard the connection after any error. Closing it also ends its transaction.
      this.isBroken = true;
      throw this.server.toToolError(error);
    }
  }

  async *streamQuery<Row>(query: CompiledQuery): AsyncIterableIterator<QueryResult<Row>> {
    yield await this.executeQuery(query);
  }
}

function createDriver(server: Server): Driver {
  const pool = new pg.Pool({ ...server.config, Client, max: MAX_CONNECTIONS, allowExitOnIdle: true });
  const known = new WeakSet<pg.PoolClient>();
  // Ignore error events: the pool drops an idle connection that fails, and a busy one reports through its query.
  pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  const run = async (connection: Connection, sql: string) =>
    void (await connection.executeQuery(CompiledQuery.raw(sql)));
  const acquireSlot = createQueue(MAX_CONNECTIONS, CONNECT_TIMEOUT_MS);

  return {
    async init() {},

    async acquireConnection() {
      let client: pg.PoolClient | undefined;
      let releaseSlot: ReleaseSlot | undefined;
      try {
        releaseSlot = await acquireSlot();
        client = await pool.connect();
        if (!known.has(client)) await client.query(sessionSetup(server));
        known.add(client);
        return new Connection(client, releaseSlot, server);
      } catch (error) {
        client?.release(true);
        releaseSlot?.(false);
        throw server.toToolError(error);
      }
    },

    async releaseConnection({ client, isBroken, releaseSlot }: Connection) {
      client.release(isBroken);
      releaseSlot(!isBroken);
    },

    beginTransaction: (connection: Connection) =>
      run(
        connection,
        `begin isolation level read committed; select pg_advisory_xact_lock(${server.lockOf("transaction")})`,
      ),
    commitTransaction: (connection: Connection) => run(connection, "commit"),

    async rollbackTransaction(connection: Connection) {
      if (!connection.isBroken) await run(connection, "rollback");
    },

    destroy: () => pool.end(),
  };
}

/** Gives text columns the "C" collation, so that they sort by bytes as in SQLite, whatever the database's locale. */
class Compiler extends PostgresQueryCompiler {
  protected override visitDataType(node: DataTypeNode): void {
    super.visitDataType(node);
    if (node.dataType === "text" && this.parentNode?.kind === "ColumnDefinitionNode") this.append(' collate "C"');
  }
}

export const dialectFor = (server: Server): Dialect => ({
  createDriver: () => createDriver(server),
  createAdapter: () => new PostgresAdapter(),
  createQueryCompiler: () => new Compiler(),
  createIntrospector: (db) => new PostgresIntrospector(db),
});
