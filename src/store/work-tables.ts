import { join } from "node:path";
import { machineColumns, type OpenBackend, withElsewhere } from "./backend.js";
import type { Database } from "./tables.js";
import type { Notes, Stamps, Task, Tasks } from "./work.js";

const everyTask = (db: Database) => db.selectFrom("tasks").selectAll();

export function createTasks(open: OpenBackend, stateFolder: string): Tasks {
  const seen = new Map<string, Task>();

  async function select(narrow: (all: ReturnType<typeof everyTask>) => typeof all): Promise<Task[]> {
    const { db, machine } = await open();
    return (await narrow(everyTask(db)).execute()).map((row) => {
      const task = withElsewhere(machine, row);
      // Another clone's path may also exist on this machine and must not be touched, so swap in a path that does not
      // exist.
      return task.elsewhere ? { ...task, path: join(stateFolder, "elsewhere", task.id) } : task;
    });
  }

  return {
    async add({ elsewhere: _elsewhere, ...task }) {
      const { db, machine } = await open();
      await db
        .insertInto("tasks")
        .values({ ...task, ...machineColumns(machine) })
        .execute();
    },
    async update(id, changes) {
      const { db } = await open();
      // A finished task's calls can no longer run, so nobody should be asked or kept waiting.
      if (changes.status === "finished") {
        const expired = { expiresAt: Date.now() };
        await db
          .updateTable("approvals")
          .set(expired)
          .where("task", "=", id)
          .where("status", "=", "pending")
          .where("expiresAt", ">", Date.now())
          .execute();
        await db.updateTable("questions").set(expired).where("task", "=", id).execute();
      }
      const finishedAt = changes.status === "finished" ? { finishedAt: Date.now() } : {};
      await db
        .updateTable("tasks")
        .set({ ...changes, ...finishedAt })
        .where("id", "=", id)
        .execute();
    },
    async takeOver(id, worktree) {
      const { db, machine } = await open();
      await db
        .updateTable("tasks")
        .set({ ...worktree, ...machineColumns(machine) })
        .where("id", "=", id)
        .execute();
    },
    async remove(id) {
      await (await open()).db.deleteFrom("tasks").where("id", "=", id).execute();
    },
    async get(id) {
      const [task] = await select((all) => all.where("id", "=", id));
      if (task?.status === "open") seen.set(id, task);
      else seen.delete(id);
      return task;
    },
    lastSeen: (name) => [...seen.values()].find(({ id, slug, branch }) => [id, slug, branch].includes(name)),
    async findFinished(name) {
      const finished = await select((all) => all.where("status", "=", "finished").orderBy("createdAt", "desc"));
      const hasPrefix = ({ id }: Task) => name !== "" && (id.startsWith(name) || id.startsWith(`tsk_${name}`));
      return finished.find(({ id, slug, branch }) => [id, slug, branch].includes(name)) ?? finished.find(hasPrefix);
    },
    live: () => select((all) => all.where("status", "in", ["starting", "open", "finishing"]).orderBy("createdAt")),
    finished: (limit) =>
      select((all) => all.where("status", "=", "finished").orderBy("finishedAt", "desc").limit(limit)),
    childrenOf: (parent) => select((all) => all.where("parent", "=", parent)),
    mergedInto: (target, limit) =>
      select((all) =>
        all.where("target", "=", target).where("mergedAt", "is not", null).orderBy("mergedAt", "desc").limit(limit),
      ),
  };
}

export function createNotes(open: OpenBackend): Notes {
  return {
    async add(note) {
      await (await open()).db.insertInto("notes").values(note).execute();
    },
    async remove(id) {
      const { db } = await open();
      return (await db.deleteFrom("notes").where("id", "=", id).executeTakeFirstOrThrow()).numDeletedRows > 0;
    },
    async list(scopes, limit) {
      const all = (await open()).db.selectFrom("notes").selectAll().orderBy("createdAt", "desc");
      const query = limit ? all.limit(limit) : all;
      return (scopes ? query.where((eb) => eb.or(scopes.map((scope) => eb.and(scope)))) : query).execute();
    },
    async version() {
      const notes = (await open()).db.selectFrom("notes");
      const { count, sum } = await notes
        .select(({ fn }) => [fn.countAll().as("count"), fn.sum("createdAt").as("sum")])
        .executeTakeFirstOrThrow();
      return `${count} ${sum}`;
    },
  };
}

export function createStamps(open: OpenBackend): Stamps {
  return {
    async add(stamp) {
      await (await open()).db.insertInto("stamps").values(stamp).execute();
    },
    async latest(filter) {
      return (await open()).db
        .selectFrom("stamps")
        .selectAll()
        .where((eb) => eb.and(filter))
        .orderBy("createdAt", "desc")
        .limit(1)
        .executeTakeFirst();
    },
  };
}
