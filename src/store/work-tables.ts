import type { Connect } from "./tables.js";
import type { Notes, Stamps, Tasks } from "./work.js";

export function createTasks(connect: Connect): Tasks {
  const all = async () => (await connect()).selectFrom("tasks").selectAll();
  return {
    async add(task) {
      await (await connect()).insertInto("tasks").values(task).execute();
    },
    async update(id, changes) {
      await (await connect()).updateTable("tasks").set(changes).where("id", "=", id).execute();
    },
    async remove(id) {
      await (await connect()).deleteFrom("tasks").where("id", "=", id).execute();
    },
    get: async (id) => (await all()).where("id", "=", id).executeTakeFirst(),
    live: async () =>
      (await all()).where("status", "in", ["starting", "open", "finishing"]).orderBy("createdAt").execute(),
    mergedInto: async (target, limit) =>
      (await all())
        .where("target", "=", target)
        .where("mergedAt", "is not", null)
        .orderBy("mergedAt", "desc")
        .limit(limit)
        .execute(),
  };
}

export function createNotes(connect: Connect): Notes {
  return {
    async add(note) {
      await (await connect()).insertInto("notes").values(note).execute();
    },
    async remove(id) {
      return (
        (await (await connect()).deleteFrom("notes").where("id", "=", id).executeTakeFirstOrThrow()).numDeletedRows > 0
      );
    },
    async list(subjects, limit) {
      const all = (await connect()).selectFrom("notes").selectAll().orderBy("createdAt", "desc");
      const query = limit ? all.limit(limit) : all;
      return (subjects ? query.where((eb) => eb.or(subjects.map((subject) => eb.and(subject)))) : query).execute();
    },
  };
}

export function createStamps(connect: Connect): Stamps {
  return {
    async add(stamp) {
      await (await connect()).insertInto("stamps").values(stamp).execute();
    },
    async latest(filter) {
      return (await connect())
        .selectFrom("stamps")
        .selectAll()
        .where((eb) => eb.and(filter))
        .orderBy("createdAt", "desc")
        .limit(1)
        .executeTakeFirst();
    },
  };
}
