import type { OpenBackend } from "./backend.js";
import type { OAuthClient, OAuthRecords } from "./oauth.js";
import type { Database, Tables } from "./tables.js";

const toRow = (client: OAuthClient) => ({ ...client, redirectUris: JSON.stringify(client.redirectUris) });
const fromRow = (row: Tables["oauthClients"]): OAuthClient => ({ ...row, redirectUris: JSON.parse(row.redirectUris) });

/** Deletes what has expired, and the secrets of revoked tokens. No query returns those, so this only frees space. */
async function sweep(db: Database): Promise<void> {
  for (const table of ["oauthClients", "tokens", "oauthSecrets"] as const)
    await db.deleteFrom(table).where("expiresAt", "<=", Date.now()).execute();
  await db.deleteFrom("oauthSecrets").where("token", "not in", db.selectFrom("tokens").select("hash")).execute();
}

export function createOAuthRecords(open: OpenBackend): OAuthRecords {
  const change = async <T>(action: (db: Database) => Promise<T>) =>
    (await open()).db.transaction().execute(async (db) => {
      await sweep(db);
      return action(db);
    });
  const clients = async () => (await open()).db.selectFrom("oauthClients").selectAll();

  return {
    addClient: (client, maxUnused) =>
      change(async (db) => {
        if (maxUnused) {
          const unused = db.selectFrom("oauthClients").select("id").where("expiresAt", "is not", null);
          const newest = unused.orderBy("createdAt", "desc").limit(maxUnused - 1);
          await db.deleteFrom("oauthClients").where("id", "in", unused).where("id", "not in", newest).execute();
        }
        const insert = db
          .insertInto("oauthClients")
          .values(toRow(client))
          .onConflict((conflict) => conflict.doNothing());
        return Boolean((await insert.executeTakeFirstOrThrow()).numInsertedOrUpdatedRows);
      }),

    async client(id) {
      const row = await (await clients()).where("id", "=", id).executeTakeFirst();
      return row && (row.expiresAt ?? Infinity) > Date.now() ? fromRow(row) : undefined;
    },

    manualClients: async () =>
      (await (await clients()).where("kind", "=", "manual").orderBy("createdAt").execute()).map(fromRow),

    removeClient: (id) =>
      change(async (db) => {
        const removal = db.deleteFrom("oauthClients").where("id", "=", id).where("kind", "=", "manual");
        if (!(await removal.executeTakeFirstOrThrow()).numDeletedRows) return false;
        await db.deleteFrom("tokens").where("client", "=", id).execute();
        return true;
      }),

    consent: (client, token, code) =>
      change(async (db) => {
        const row = toRow({ ...client, expiresAt: null });
        await db
          .insertInto("oauthClients")
          .values(row)
          .onConflict((conflict) => conflict.column("id").doUpdateSet(row))
          .execute();
        await db.insertInto("tokens").values(token).execute();
        await db.insertInto("oauthSecrets").values(code).execute();
      }),

    issue: (token, secrets) =>
      change(async (db) => {
        const expiresAt = Math.max(...secrets.map((secret) => secret.expiresAt));
        const update = db.updateTable("tokens").set({ expiresAt }).where("hash", "=", token);
        if (!(await update.executeTakeFirstOrThrow()).numUpdatedRows) return false;
        await db.insertInto("oauthSecrets").values(secrets).execute();
        return true;
      }),

    async find(hash) {
      const { db } = await open();
      const secret = await db.selectFrom("oauthSecrets").selectAll().where("hash", "=", hash).executeTakeFirst();
      if (!secret || secret.expiresAt <= Date.now()) return undefined;
      const token = await db.selectFrom("tokens").selectAll().where("hash", "=", secret.token).executeTakeFirst();
      return token && { secret, token };
    },

    async spend(hash) {
      const update = (await open()).db.updateTable("oauthSecrets").set({ spentAt: Date.now() });
      const result = await update.where("hash", "=", hash).where("spentAt", "is", null).executeTakeFirstOrThrow();
      return result.numUpdatedRows > 0;
    },
  };
}
