import type { OpenBackend } from "./backend.js";
import type { Outcome, Outcomes, RequestKey } from "./records.js";

export const OUTCOME_LIFETIME_MS = 24 * 3600 * 1000;
const RETRY_DELAY_MS = 1000;

export function createOutcomes(open: OpenBackend): Outcomes & { flush(): Promise<void> } {
  /** Envelopes whose write failed, by trace id. They are retried, or a caller that waits for one would wait forever. */
  const unwritten = new Map<string, string>();
  let retry: NodeJS.Timeout | undefined;

  async function write(traceId: string, envelope: string): Promise<void> {
    try {
      await (await open()).db.updateTable("outcomes").set({ envelope }).where("traceId", "=", traceId).execute();
      unwritten.delete(traceId);
    } catch (error) {
      unwritten.set(traceId, envelope);
      retry ??= setTimeout(flush, RETRY_DELAY_MS).unref();
      throw error;
    }
  }

  async function flush(): Promise<void> {
    clearTimeout(retry);
    retry = undefined;
    await Promise.allSettled([...unwritten].map(([traceId, envelope]) => write(traceId, envelope)));
  }

  async function find(column: "traceId" | "requestKey", value: string): Promise<Outcome | undefined> {
    const { db, peers } = await open();
    const query = db
      .selectFrom("outcomes")
      .selectAll()
      .where(column, "=", value)
      .where("createdAt", ">", Date.now() - OUTCOME_LIFETIME_MS);
    const first = await query.executeTakeFirst();
    const ownerGone = first?.envelope === null && !(await peers.isPresent(first.owner));
    // Read the row again: its process may have saved the result and exited between the query and the presence check.
    const row = ownerGone ? await query.executeTakeFirst() : first;
    if (!row) return undefined;
    const envelope = row.envelope ?? unwritten.get(row.traceId) ?? null;
    return {
      traceId: row.traceId,
      inputHash: row.inputHash,
      envelope,
      interrupted: ownerGone && row.envelope === null,
    };
  }

  /**
   * Adds the request key to the call's existing row. A call has one if it answered `running` before it claimed its key.
   */
  async function claimExistingRow(traceId: string, { key, inputHash }: RequestKey): Promise<Outcome | undefined> {
    const { db } = await open();
    try {
      await db.updateTable("outcomes").set({ requestKey: key, inputHash }).where("traceId", "=", traceId).execute();
      return undefined;
    } catch (error) {
      // The key has a unique constraint, so the update fails if another call claimed the key first.
      const rival = await find("requestKey", key);
      if (rival && rival.traceId !== traceId) return rival;
      throw error;
    }
  }

  return {
    flush,
    settle: write,
    get: (traceId) => find("traceId", traceId),
    byRequest: (key) => find("requestKey", key),

    async claim(traceId, request) {
      const { db, peers } = await open();
      const createdAt = Date.now();
      if (request) {
        await db
          .deleteFrom("outcomes")
          .where("requestKey", "=", request.key)
          .where("createdAt", "<=", createdAt - OUTCOME_LIFETIME_MS)
          .execute();
      }
      const { numInsertedOrUpdatedRows } = await db
        .insertInto("outcomes")
        .values({
          traceId,
          requestKey: request?.key ?? null,
          inputHash: request?.inputHash ?? null,
          owner: await peers.presence(),
          envelope: null,
          createdAt,
        })
        .onConflict((conflict) => conflict.doNothing())
        .executeTakeFirstOrThrow();
      if (!request || numInsertedOrUpdatedRows) return undefined;
      return (await find("requestKey", request.key)) ?? claimExistingRow(traceId, request);
    },
  };
}
