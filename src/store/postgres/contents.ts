import { sha256 } from "../../base/hash.js";
import { MIB } from "../../base/text.js";
import type { Contents } from "../backend.js";
import { contentFiles } from "../content-files.js";
import type { Database } from "../tables.js";

const PART_BYTES = 2 * MIB;

/**
 * Stores the content of artifacts in PostgreSQL. Readers need a file, so content is copied to `cacheFolder` when read.
 */
export function contentRows(db: Database, cacheFolder: string): Contents {
  const cache = contentFiles(cacheFolder);
  const partsOf = (hash: string) => db.selectFrom("contents").where("hash", "=", hash);

  return {
    // Insert one part at a time, so that other writers are not blocked. The artifact's row is added after the last
    // part.
    async put(hash, content) {
      const stored = new Set((await partsOf(hash).select("part").execute()).map(({ part }) => part));
      for (let part = 0; part * PART_BYTES < content.length; part++) {
        if (stored.has(part)) continue;
        const bytes = content.subarray(part * PART_BYTES, (part + 1) * PART_BYTES);
        await db
          .insertInto("contents")
          .values({ hash, part, bytes })
          .onConflict((conflict) => conflict.doNothing())
          .execute();
      }
    },

    async drop(hash) {
      await db.deleteFrom("contents").where("hash", "=", hash).execute();
      await cache.drop(hash);
    },

    async fileOf(hash) {
      const cached = await cache.fileOf(hash);
      if (cached) return cached;
      const parts: Buffer[] = [];
      for (;;) {
        const row = await partsOf(hash).select("bytes").where("part", "=", parts.length).executeTakeFirst();
        if (!row) break;
        parts.push(row.bytes);
      }
      const content = Buffer.concat(parts);
      if (sha256(content) !== hash) return undefined;
      await cache.put(hash, content);
      return cache.fileOf(hash);
    },
  };
}
