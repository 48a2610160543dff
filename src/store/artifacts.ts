import { statSync } from "node:fs";
import { ToolError } from "../base/errors.js";
import { newId, sha256 } from "../base/hash.js";
import type { Backend, OpenBackend } from "./backend.js";
import type { Artifact, Artifacts } from "./records.js";
import type { Database, Tables } from "./tables.js";

/** The table stores "" for "no task", because a unique constraint would treat every null as different. */
const fromRow = (row: Tables["artifacts"]): Artifact => ({ ...row, task: row.task || null });

export function latestVersion(db: Database, name: string, task: string | null) {
  return db
    .selectFrom("artifacts")
    .selectAll()
    .where("name", "=", name)
    .where("task", "=", task ?? "")
    .orderBy("version", "desc")
    .executeTakeFirst();
}

async function dropUnlessUsed({ db, contents }: Pick<Backend, "db" | "contents">, hash: string): Promise<void> {
  const reference = await db.selectFrom("artifacts").select("id").where("hash", "=", hash).limit(1).executeTakeFirst();
  if (!reference) await contents.drop(hash);
}

export function createArtifacts(open: OpenBackend): Artifacts {
  return {
    async save({ name, kind, task }, content) {
      const { db, peers, contents } = await open();
      const hash = sha256(content);
      // The lock keeps version numbers unique, and stops `remove` from deleting content that this artifact will share.
      return peers.hold("artifacts", async () => {
        await contents.put(hash, content);
        const previous = await latestVersion(db, name, task);
        if (previous?.hash === hash && previous.kind === "saved") return fromRow(previous);
        const version = (previous?.version ?? 0) + 1;
        const row = {
          id: newId("art"),
          name,
          version,
          kind,
          task: task ?? "",
          hash,
          bytes: content.length,
          createdAt: Date.now(),
        };
        try {
          await db.insertInto("artifacts").values(row).execute();
        } catch (error) {
          // Delete the content now. Pruning never finds content that has no row, and it may be what filled the disk.
          await dropUnlessUsed({ db, contents }, hash).catch(() => {});
          throw error;
        }
        return fromRow(row);
      });
    },

    async find(idOrName, task) {
      const { db } = await open();
      const row =
        (await db.selectFrom("artifacts").selectAll().where("id", "=", idOrName).executeTakeFirst()) ??
        (await latestVersion(db, idOrName, task));
      return row && fromRow(row);
    },

    async list({ name, kind, task, limit }) {
      let query = (await open()).db.selectFrom("artifacts").selectAll();
      if (name) query = query.where("name", "=", name);
      if (kind) query = query.where("kind", "=", kind);
      if (task) query = query.where("task", "=", task);
      return (await query.orderBy("createdAt", "desc").orderBy("version", "desc").limit(limit).execute()).map(fromRow);
    },

    async remove(id) {
      const { db, peers, contents } = await open();
      await peers.hold("artifacts", async () => {
        const removed = await db.deleteFrom("artifacts").where("id", "=", id).returning("hash").executeTakeFirst();
        if (removed) await dropUnlessUsed({ db, contents }, removed.hash);
      });
    },

    async fileOf({ id, hash, bytes }) {
      const file = await (await open()).contents.fileOf(hash);
      // Check the size, because a power cut can leave the file truncated.
      if (file && statSync(file).size === bytes) return file;
      const message = `The content of ${id} ${file ? "is damaged in" : "was deleted from"} the store.`;
      throw new ToolError("NOT_FOUND", message, { next: "Make it again." });
    },
  };
}
