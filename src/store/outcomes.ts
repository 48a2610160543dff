import type { Open } from "./backend.js";
import type { Outcome, Outcomes } from "./records.js";

export const OUTCOME_LIFETIME_MS = 24 * 3600 * 1000;

export function createOutcomes(open: Open): Outcomes {
  async function find(column: "traceId" | "requestKey", value: string): Promise<Outcome | undefined> {
    const { db, peers } = await open();
    const query = db
      .selectFrom("outcomes")
      .selectAll()
      .where(column, "=", value)
      .where("createdAt", ">", Date.now() - OUTCOME_LIFETIME_MS);
    const first = await query.executeTakeFirst();
    const ownerGone = first?.envelope === null && !(await peers.isPresent(first.owner));
    // The owner may have finished and left between those two looks.
    const row = ownerGone ? await query.executeTakeFirst() : first;
    return (
      row && {
        traceId: row.traceId,
        inputHash: row.inputHash,
        envelope: row.envelope,
        interrupted: ownerGone && row.envelope === null,
      }
    );
  }

  return {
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
      return request && !numInsertedOrUpdatedRows ? find("requestKey", request.key) : undefined;
    },

    async settle(traceId, envelope) {
      await (await open()).db.updateTable("outcomes").set({ envelope }).where("traceId", "=", traceId).execute();
    },
  };
}
