import type { OpenBackend } from "./backend.js";
import type { MergeQueue, QueuedMerge } from "./merge-queue.js";

export function createMergeQueue(open: OpenBackend): MergeQueue {
  return {
    async join({ request, ...merge }) {
      const { db, peers } = await open();
      const row = { ...merge, owner: await peers.presence(), request: JSON.stringify(request), progress: "{}" };
      await db
        .insertInto("mergeQueue")
        .values({ ...row, createdAt: Date.now() })
        .execute();
    },
    async list(target) {
      const { db, peers } = await open();
      const all = db.selectFrom("mergeQueue").selectAll().orderBy("createdAt").orderBy("id");
      const rows = await (target ? all.where("target", "=", target) : all).execute();
      const merges: QueuedMerge[] = [];
      for (const { owner, request, progress, ...row } of rows)
        merges.push({
          ...row,
          ...JSON.parse(request),
          ...JSON.parse(progress),
          isAwaited: await peers.isPresent(owner),
        });
      return merges;
    },
    async outcomeOf(id) {
      const { db } = await open();
      const row = await db.selectFrom("mergeQueue").select("progress").where("id", "=", id).executeTakeFirst();
      return row && JSON.parse(row.progress).outcome;
    },
    async note(id, progress) {
      const { db } = await open();
      const update = db.updateTable("mergeQueue").set({ progress: JSON.stringify(progress) });
      return (await update.where("id", "=", id).executeTakeFirstOrThrow()).numUpdatedRows > 0;
    },
    async leave(id) {
      await (await open()).db.deleteFrom("mergeQueue").where("id", "=", id).execute();
    },
  };
}
