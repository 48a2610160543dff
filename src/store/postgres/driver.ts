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
import { messageOf } from "../../system/errors.js";
import { escapeParameter } from "../stored-text.js";
import { type Server, sessionSetup } from "./server.js";

const MOST_CONNECTIONS = 4;
/** The pool's error for a wait in its own queue, which it limits as it does a wait for the server. */
const QUEUED_TOO_LONG = "timeout exceeded when trying to connect";

/** The pool forgets a client whose login fails on this side, as without a password, and would leave its socket open. */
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
    private readonly server: Server,
  ) {}

  async executeQuery<Row>({ sql, parameters }: CompiledQuery): Promise<QueryResult<Row>> {
    try {
      const { rows, rowCount } = await this.client.query(sql, parameters.map(escapeParameter));
      return { rows, numAffectedRows: BigInt(rowCount ?? 0) };
    } catch (error) {
      // Whatever the cause, closing the connection ends its transaction.
      this.isBroken = true;
      throw this.server.fault(error);
    }
  }

  async *streamQuery<Row>(query: CompiledQuery): AsyncIterableIterator<QueryResult<Row>> {
    yield await this.executeQuery(query);
  }
}

function createDriver(server: Server): Driver {
  const pool = new pg.Pool({ ...server.config, Client, max: MOST_CONNECTIONS, allowExitOnIdle: true });
  const known = new WeakSet<pg.PoolClient>();
  // A connection that fails while idle is dropped, and one in use fails its query.
  pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  const run = async (connection: Connection, sql: string) =>
    void (await connection.executeQuery(CompiledQuery.raw(sql)));
  let answered = 0;

  /** A queue that moves is a busy database, not one that is down. */
  async function connect(): Promise<pg.PoolClient> {
    for (;;) {
      const before = answered;
      try {
        return await pool.connect();
      } catch (error) {
        if (answered === before || messageOf(error) !== QUEUED_TOO_LONG) throw error;
      }
    }
  }

  return {
    async init() {},

    async acquireConnection() {
      let client: pg.PoolClient | undefined;
      try {
        client = await connect();
        if (!known.has(client)) await client.query(sessionSetup(server));
        known.add(client);
        return new Connection(client, server);
      } catch (error) {
        client?.release(true);
        throw server.fault(error);
      }
    },

    async releaseConnection({ client, isBroken }: Connection) {
      if (!isBroken) answered++;
      client.release(isBroken);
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

/** Text sorts by its bytes, as in SQLite, whatever the database's own locale. */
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
