import { type Machine, type Open, placedOn, seenFrom } from "./backend.js";
import type { Approval, Approvals } from "./records.js";
import type { Tables } from "./tables.js";

const fromRow = (machine: Machine | undefined, { standing, ...row }: Tables["approvals"]): Approval => ({
  ...seenFrom(machine, row),
  standing: standing ? JSON.parse(standing) : null,
});

export function createApprovals(open: Open): Approvals {
  return {
    async open(request) {
      const { db, machine } = await open();
      return db.transaction().execute(async (transaction) => {
        const live = await transaction
          .selectFrom("approvals")
          .selectAll()
          .where("fingerprint", "=", request.fingerprint)
          .where("machine", machine ? "=" : "is", machine?.id ?? null)
          .where("status", "!=", "used")
          .where("expiresAt", ">", Date.now())
          .executeTakeFirst();
        if (live) return { approval: fromRow(machine, live), created: false };
        const row = {
          ...request,
          standing: request.standing && JSON.stringify(request.standing),
          status: "pending" as const,
          decidedBy: null,
          note: null,
          scope: null,
          ...placedOn(machine),
        };
        await transaction.insertInto("approvals").values(row).execute();
        return { approval: fromRow(machine, row), created: true };
      });
    },

    async use(id) {
      const update = (await open()).db
        .updateTable("approvals")
        .set({ status: "used" })
        .where("id", "=", id)
        .where("status", "=", "approved")
        .where("expiresAt", ">", Date.now());
      return (await update.executeTakeFirstOrThrow()).numUpdatedRows > 0;
    },

    async decide(id, decision) {
      const update = (await open()).db
        .updateTable("approvals")
        .set(decision)
        .where("id", "=", id)
        .where("status", "!=", "used")
        .where("expiresAt", ">", Date.now());
      return (await update.executeTakeFirstOrThrow()).numUpdatedRows > 0;
    },

    async get(id) {
      const { db, machine } = await open();
      const row = await db.selectFrom("approvals").selectAll().where("id", "=", id).executeTakeFirst();
      return row && fromRow(machine, row);
    },

    async pending() {
      const { db, machine } = await open();
      const query = db
        .selectFrom("approvals")
        .selectAll()
        .where("status", "=", "pending")
        .where("expiresAt", ">", Date.now());
      return (await query.orderBy("createdAt").execute()).map((row) => fromRow(machine, row));
    },
  };
}
