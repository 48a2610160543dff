import type { OpenBackend } from "./backend.js";
import type { MergeAttempts, Messages, Question, Questions } from "./conversation.js";
import type { Database, Tables } from "./tables.js";

export function createMessages(open: OpenBackend): Messages {
  const all = async () => (await open()).db.selectFrom("messages").selectAll().orderBy("createdAt").orderBy("id");
  return {
    async add(messages) {
      await (await open()).db.insertInto("messages").values(messages).execute();
    },
    list: async (task) => (await all()).where("task", "=", task).execute(),
    async unread(task) {
      const unread = (await all()).where("deliveredAt", "is", null);
      return (task ? unread.where("task", "=", task) : unread).execute();
    },
    async deliver(ids, deliveredTo) {
      const { db } = await open();
      const rows = await db.transaction().execute(async (transaction) => {
        const unread = await transaction
          .selectFrom("messages")
          .select("id")
          .where("id", "in", ids)
          .where("deliveredAt", "is", null)
          .execute();
        await transaction
          .updateTable("messages")
          .set({ deliveredAt: Date.now(), deliveredTo })
          .where("id", "in", ids)
          .where("deliveredAt", "is", null)
          .execute();
        return unread;
      });
      return rows.map(({ id }) => id);
    },
  };
}

const toQuestion = (row: Tables["questions"]): Question => ({ ...row, options: JSON.parse(row.options) });

const pendingQuestions = (db: Database) =>
  db
    .selectFrom("questions")
    .selectAll()
    .where("answer", "is", null)
    .where((eb) => eb.or([eb("expiresAt", "is", null), eb("expiresAt", ">", Date.now())]));

export function createQuestions(open: OpenBackend): Questions {
  return {
    async add(question) {
      await (await open()).db
        .insertInto("questions")
        .values({ ...question, options: JSON.stringify(question.options) })
        .execute();
    },
    async get(id) {
      const row = await (await open()).db.selectFrom("questions").selectAll().where("id", "=", id).executeTakeFirst();
      return row && toQuestion(row);
    },
    pending: async () =>
      (
        await pendingQuestions((await open()).db)
          .orderBy("createdAt")
          .execute()
      ).map(toQuestion),
    async answer(id, answer, answeredBy, message) {
      return (await open()).db.transaction().execute(async (transaction) => {
        if (!(await pendingQuestions(transaction).where("id", "=", id).executeTakeFirst())) return false;
        await transaction.updateTable("questions").set({ answer, answeredBy }).where("id", "=", id).execute();
        if (message) await transaction.insertInto("messages").values(message).execute();
        return true;
      });
    },
    async expire(id) {
      await (await open()).db.updateTable("questions").set({ expiresAt: Date.now() }).where("id", "=", id).execute();
    },
    async renew(id, from, to) {
      const { db } = await open();
      await db
        .updateTable("questions")
        .set({ expiresAt: to })
        .where("id", "=", id)
        .where("expiresAt", "=", from)
        .execute();
    },
  };
}

export function createMergeAttempts(open: OpenBackend): MergeAttempts {
  return {
    async add(attempt) {
      await (await open()).db.insertInto("merges").values(attempt).execute();
    },
    list: async (task) =>
      (await open()).db.selectFrom("merges").selectAll().where("task", "=", task).orderBy("createdAt").execute(),
  };
}
