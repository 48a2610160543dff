import type { Locks } from "./locks.js";
import type { Trace, Traces } from "./records.js";
import type { Connect, Database, Tables } from "./tables.js";

const BATCH_DELAY_MS = 200;
const BATCH_SIZE = 200;
/** While the database is out of reach, the oldest traces beyond this are given up. */
const LONGEST_QUEUE = 10_000;
/** Sorts after every character of a name or id, which turns "starts with" into a range that an index serves. */
const LAST = "\u{10ffff}";

const withoutOwner = ({ owner: _owner, ...trace }: Tables["traces"]): Trace => trace;

export function createTraces(connect: Connect, locks: Locks): Traces {
  let queued: Tables["traces"][] = [];
  let timer: NodeJS.Timeout | undefined;
  let flushing = Promise.resolve();

  async function writeQueued(): Promise<void> {
    clearTimeout(timer);
    timer = undefined;
    while (queued.length > 0) {
      const batch = queued.splice(0, BATCH_SIZE);
      try {
        await (await connect()).insertInto("traces").values(batch).execute();
      } catch (error) {
        queued = [...batch, ...queued].slice(-LONGEST_QUEUE);
        throw error;
      }
    }
  }

  function flush(): Promise<void> {
    flushing = flushing.then(writeQueued, writeQueued);
    return flushing;
  }

  /** The database as a reader should see it: nothing still queued, and no call running in a process that is gone. */
  async function upToDate(): Promise<Database> {
    await flush();
    const db = await connect();
    const running = await db.selectFrom("traces").select("owner").distinct().where("status", "=", "running").execute();
    for (const { owner } of running) {
      if (owner === null || locks.isPresent(owner)) continue;
      await db
        .updateTable("traces")
        .set({ status: "interrupted" })
        .where("status", "=", "running")
        .where("owner", "=", owner)
        .execute();
    }
    return db;
  }

  return {
    flush,

    async write(trace) {
      const db = await connect();
      const { approvedBy = null, task, status, result, errorCode, errorMessage, artifactId, durationMs } = trace;
      const owner = status === "running" ? locks.presence() : null;
      await db
        .insertInto("traces")
        .values({ ...trace, owner })
        .onConflict((conflict) =>
          conflict
            .column("id")
            .doUpdateSet({ approvedBy, task, status, result, errorCode, errorMessage, artifactId, durationMs, owner }),
        )
        .execute();
    },

    queue(trace) {
      queued.push({ ...trace, owner: null });
      // A failed batch stays queued, and the next call that needs the store reports the fault.
      const flushQuietly = () => void flush().catch(() => {});
      if (queued.length % BATCH_SIZE === 0) flushQuietly();
      else timer ??= setTimeout(flushQuietly, BATCH_DELAY_MS);
    },

    async list({ tool, status, task, parent, before, limit }) {
      let query = (await upToDate()).selectFrom("traces").selectAll();
      if (tool?.endsWith("*"))
        query = query.where("tool", ">=", tool.slice(0, -1)).where("tool", "<", tool.slice(0, -1) + LAST);
      else if (tool) query = query.where("tool", "=", tool);
      if (status) query = query.where("status", "=", status);
      if (task) query = query.where("task", "=", task);
      if (parent) query = query.where("parent", "=", parent);
      if (before)
        query = query.where((eb) => eb(eb.refTuple("startedAt", "id"), "<", eb.tuple(before.startedAt, before.id)));
      const rows = await query.orderBy("startedAt", "desc").orderBy("id", "desc").limit(limit).execute();
      return rows.map(withoutOwner);
    },

    async get(id) {
      const db = await upToDate();
      const [row, another] = await db
        .selectFrom("traces")
        .selectAll()
        .where("id", ">=", id)
        .where("id", "<", id + LAST)
        .limit(2)
        .execute();
      return row && !another ? withoutOwner(row) : undefined;
    },
  };
}
