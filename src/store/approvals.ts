import type { Approval, Approvals } from "./approval-records.js";
import { type Machine, machineColumns, type OpenBackend, withElsewhere } from "./backend.js";
import type { Database, Tables } from "./tables.js";

const MAX_OF_TASK = 20;

const fromRow = (
  machine: Machine | undefined,
  { standing, details, result, ...row }: Tables["approvals"],
): Approval => ({
  ...withElsewhere(machine, row),
  standing: standing ? JSON.parse(standing) : null,
  details: JSON.parse(details),
  result: result ? JSON.parse(result) : null,
});

const everyRequest = (db: Database) => db.selectFrom("approvals").selectAll();
type Query = ReturnType<typeof everyRequest>;

const inForce = (all: Query, statuses: Approval["status"][]) =>
  all.where("status", "in", statuses).where("expiresAt", ">", Date.now());
const onMachine = (all: Query, machine: Machine | undefined) =>
  all.where("machine", machine ? "=" : "is", machine?.id ?? null);

export function createApprovals(open: OpenBackend): Approvals {
  async function select(narrow: (all: Query, machine: Machine | undefined) => Query): Promise<Approval[]> {
    const { db, machine } = await open();
    return (await narrow(everyRequest(db), machine).execute()).map((row) => fromRow(machine, row));
  }

  const change: Approvals["change"] = async (id, statuses, { result, ...changes }) => {
    const update = (await open()).db
      .updateTable("approvals")
      .set({ ...changes, ...(result !== undefined && { result: result && JSON.stringify(result) }) })
      .where("id", "=", id)
      .where("status", "in", statuses)
      .where("expiresAt", ">", Date.now());
    return (await update.executeTakeFirstOrThrow()).numUpdatedRows > 0;
  };

  return {
    async open(request, options) {
      const { db, machine } = await open();
      return db.transaction().execute(async (transaction) => {
        const live = onMachine(
          inForce(everyRequest(transaction), ["pending", "approved", "denied", "running"]),
          machine,
        );
        const all = await live.where("fingerprint", "=", request.fingerprint).orderBy("createdAt").execute();
        const same = all.find(({ status }) => status !== "denied" || !options?.despiteDenial);
        if (same) return { approval: fromRow(machine, same), created: false };
        // A yes goes on holding for what it showed. Only one to deliver older commits lapses, so that those do not land in place of these.
        const replaced = request.details.delivery ? (["pending", "approved"] as const) : (["pending"] as const);
        await transaction
          .updateTable("approvals")
          .set({ status: "superseded" })
          .where(
            "id",
            "in",
            live.clearSelect().select("id").where("subject", "=", request.subject).where("status", "in", replaced),
          )
          .execute();
        const row = {
          ...request,
          standing: request.standing && JSON.stringify(request.standing),
          details: JSON.stringify(request.details),
          status: "pending" as const,
          result: null,
          decidedBy: null,
          decidedAt: null,
          note: null,
          scope: null,
          ...machineColumns(machine),
        };
        await transaction.insertInto("approvals").values(row).execute();
        return { approval: fromRow(machine, row), created: true };
      });
    },

    change,
    use: (id) => change(id, ["approved"], { status: "used" }),
    get: async (id) => (await select((all) => all.where("id", "=", id)))[0],
    pending: () => select((all) => inForce(all, ["pending"]).orderBy("createdAt")),
    denials: (root) => select((all, machine) => onMachine(inForce(all, ["denied"]), machine).where("root", "=", root)),
    ofTask: (task, tools) =>
      select((all) =>
        all.where("task", "=", task).where("tool", "in", tools).orderBy("createdAt", "desc").limit(MAX_OF_TASK),
      ),
  };
}
