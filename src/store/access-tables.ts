import type { Consoles, Tokens } from "./access.js";
import type { OpenBackend } from "./backend.js";

export function createTokens(open: OpenBackend): Tokens {
  const all = async () =>
    (await open()).db
      .selectFrom("tokens")
      .selectAll()
      .where((row) => row("expiresAt", "is", null).or("expiresAt", ">", Date.now()));
  return {
    async add(token) {
      const insert = (await open()).db
        .insertInto("tokens")
        .values(token)
        .onConflict((conflict) => conflict.doNothing());
      return Boolean((await insert.executeTakeFirstOrThrow()).numInsertedOrUpdatedRows);
    },
    byHash: async (hash) => (await all()).where("hash", "=", hash).executeTakeFirst(),
    list: async () => (await all()).orderBy("createdAt").orderBy("name").execute(),
    async remove(name) {
      const { db } = await open();
      return (await db.deleteFrom("tokens").where("name", "=", name).executeTakeFirstOrThrow()).numDeletedRows > 0;
    },
  };
}

export function createConsoles(open: OpenBackend): Consoles {
  return {
    async announce(url, isPublic) {
      const { db, peers, machine } = await open();
      for (const { id } of await db.selectFrom("consoles").select("id").execute())
        if (!(await peers.isPresent(id))) await db.deleteFrom("consoles").where("id", "=", id).execute();
      const row = { url, machine: isPublic ? null : (machine?.id ?? ""), createdAt: Date.now() };
      await db
        .insertInto("consoles")
        .values({ id: await peers.presence(), ...row })
        .onConflict((conflict) => conflict.column("id").doUpdateSet(row))
        .execute();
    },

    async find() {
      const { db, peers, machine } = await open();
      const all = await db.selectFrom("consoles").selectAll().orderBy("createdAt", "desc").execute();
      for (const wanted of [machine?.id ?? "", null])
        for (const row of all) if (row.machine === wanted && (await peers.isPresent(row.id))) return row.url;
      return undefined;
    },
  };
}
