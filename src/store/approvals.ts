import { type Machine, machineColumns, type OpenBackend, withElsewhere } from "./backend.js";
import type { Approval, Approvals } from "./records.js";
import type { Tables } from "./tables.js";

const fromRow = (machine: Machine | undefined, { standing, ...row }: Tables["approvals"]): Approval => ({
  ...withElsewhere(machine, row),
  standing: standing ? JSON.parse(standing) : null,
});

export function createApprovals(open: OpenBackend): Approvals {
  /** Changes an unexpired approval if its status passes the given test. Returns whether it was changed. */
  async function updateIf(id: string, status: ["=" | "!=", Approval["status"]], changes: Partial<Tables["approvals"]>) {
    const update = (await open()).db
      .updateTable("approvals")
      .set(changes)
      .where("id", "=", id)
      .where("status", ...status)
      .where("expiresAt", ">", Date.now());
    return (await update.executeTakeFirstOrThrow()).numUpdatedRows > 0;
  }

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
          ...machineColumns(machine),
        };
        await transaction.insertInto("approvals").values(row).execute();
        return { approval: fromRow(machine, row), created: true };
      });
    },

    use: (id) => updateIf(id, ["=", "approved"], { status: "used" }),
    decide: (id, decision) => updateIf(id, ["!=", "used"], decision),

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
