import type { OpenBackend } from "../backend.js";
import type { Trace, Traces } from "../records.js";
import type { Database } from "../tables.js";
import { addTallies, sumTallies, talliesOf } from "./tallies.js";
import { findTrace, listTraces } from "./trace-queries.js";
import { traceWriter } from "./trace-writes.js";
import type { QueuedTrace, unsentTraces } from "./unsent.js";
import { readUsage } from "./usage.js";

const BATCH_DELAY_MS = 200;
const RETRY_DELAY_MS = 1000;
const BATCH_SIZE = 256;
/** If neither the database nor the disk takes them, the oldest traces beyond this number are dropped. */
const MAX_QUEUED_TRACES = 10_000;

export function createTraces(
  open: OpenBackend,
  unsent: ReturnType<typeof unsentTraces>,
  beforeRead: () => void,
): Traces {
  let queued: QueuedTrace[] = [];
  const upsert = traceWriter();
  let timer: NodeJS.Timeout | undefined;
  let flushing = Promise.resolve();

  async function writeBatch(batch: QueuedTrace[]): Promise<void> {
    const ended = batch.map(({ trace }) => trace).filter(({ status }) => status !== "running");
    // A hook leaves a trace when its call begins and another when it ends. One statement can write only one of them.
    const endedIds = new Set(ended.length < batch.length ? ended.map(({ id }) => id) : []);
    const rows = batch.flatMap(({ trace, isStored }) =>
      isStored || (trace.status === "running" && endedIds.has(trace.id)) ? [] : trace,
    );
    await (await open()).db.transaction().execute(async (transaction) => {
      await upsert(transaction, rows, null);
      await addTallies(transaction, talliesOf(ended));
    });
  }

  /** Moves the queue to the disk, where it outlives this process. */
  function keepQueued(): void {
    try {
      if (queued.length > 0) unsent.keep(queued);
      queued = [];
    } catch {
      queued = queued.slice(-MAX_QUEUED_TRACES);
    }
  }

  async function writeQueued(): Promise<void> {
    clearTimeout(timer);
    timer = undefined;
    try {
      while (queued.length > 0) {
        const batch = queued.slice(0, BATCH_SIZE);
        await writeBatch(batch);
        queued.splice(0, batch.length);
      }
      await unsent.send(writeBatch);
    } catch (error) {
      keepQueued();
      timer ??= setTimeout(flushQuietly, RETRY_DELAY_MS).unref();
      throw error;
    }
  }

  function flush(): Promise<void> {
    flushing = flushing.then(writeQueued, writeQueued);
    return flushing;
  }

  /**
   * Flushes and ignores errors. A failed batch is kept, and the next call that needs the store reports the error.
   */
  function flushQuietly(): void {
    flush().catch(() => {});
  }

  function enqueue(trace: Trace, isStored: boolean): void {
    if (queued.push({ trace, isStored }) === BATCH_SIZE) flushQuietly();
    else timer ??= setTimeout(flushQuietly, BATCH_DELAY_MS);
  }

  /** Prepares the database for a read: writes queued traces, and marks the calls of dead processes as interrupted. */
  async function upToDate(): Promise<Database> {
    beforeRead();
    await flush();
    const { db, peers } = await open();
    const running = await db.selectFrom("traces").select("owner").distinct().where("status", "=", "running").execute();
    for (const { owner } of running) {
      if (owner === null || (await peers.isPresent(owner))) continue;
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
    queue: (trace) => enqueue(trace, false),
    list: async (filter) => listTraces(await upToDate(), filter),
    get: async (id) => findTrace(await upToDate(), id),
    usage: async (filter) => readUsage(await upToDate(), filter),

    async write(trace) {
      const hasEnded = trace.status !== "running";
      let isStored = false;
      try {
        const { db, peers } = await open();
        await upsert(db, [trace], hasEnded ? null : await peers.presence());
        isStored = true;
      } finally {
        if (hasEnded) enqueue(trace, isStored);
      }
    },

    async revision() {
      const db = await upToDate();
      const ended = await sumTallies(db, { by: "hour", since: Date.now() - 60_000 }).executeTakeFirst();
      const running = await db.selectFrom("traces").select("id").where("status", "=", "running").execute();
      return `${ended?.calls ?? 0} ${running.length}`;
    },
  };
}
