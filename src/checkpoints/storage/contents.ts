import { createHash } from "node:crypto";
import { deflateRawSync, inflateRawSync } from "node:zlib";
import { MIB } from "../../base/text.js";
import type { CheckpointDatabase } from "./database.js";

/** Reading a content applies every difference in its chain, so chains are limited in length and in total size. */
const MAX_DEPTH = 100;
const MAX_CHAIN_BYTES = 64 * MIB;

/** Settings with which zlib allocates almost nothing. */
const FOR_FEW_BYTES = { level: 1, windowBits: 9, memLevel: 1, chunkSize: 1024 };

/** With a `base`, the content is that one's first `prefix` bytes, then `data`, then its last `suffix` bytes. */
interface Row {
  base: string | null;
  prefix: number;
  suffix: number;

  data: Uint8Array;
}

export interface Content {
  id: string;
  bytes: Buffer;
}

/** The id that git would give these bytes as a blob, so that a file can be recognised in a commit. */
export const contentId = (bytes: Uint8Array): string =>
  createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex");

export const hasContent = (db: CheckpointDatabase, id: string): boolean =>
  db.get("select 1 from contents where id = ?", id) !== undefined;

/** Returns a stored content, or undefined if it is not in the database. */
export function readContent(db: CheckpointDatabase, id: string): Buffer | undefined {
  const row = db.get<Row>("select base, prefix, suffix, data from contents where id = ?", id);
  if (!row) return undefined;
  const data = inflateRawSync(row.data);
  if (row.base === null) return data;
  const base = readContent(db, row.base);
  return base && Buffer.concat([base.subarray(0, row.prefix), data, base.subarray(base.length - row.suffix)]);
}

/** The greatest length up to `limit` whose bytes are equal, found by bisection. `isEqual` compares one range. */
function equalLength(limit: number, isEqual: (from: number, to: number) => boolean): number {
  let low = 0;
  let high = limit;
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (isEqual(low, middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** How many bytes two contents share at their start and at their end. The two parts never overlap. */
function sharedEnds(a: Buffer, b: Buffer): { prefix: number; suffix: number } {
  const limit = Math.min(a.length, b.length);
  const prefix = equalLength(limit, (from, to) => a.compare(b, from, to, from, to) === 0);
  const suffix = equalLength(
    limit - prefix,
    (from, to) => a.compare(b, b.length - to, b.length - from, a.length - to, a.length - from) === 0,
  );
  return { prefix, suffix };
}

const WHOLE = { base: null, depth: 0, prefix: 0, suffix: 0 };

/** An earlier content of the same file. Its bytes are read from the database unless the caller has them at hand. */
type Earlier = Pick<Content, "id"> & Partial<Content>;

function differenceFrom(db: CheckpointDatabase, earlier: Earlier, bytes: Buffer) {
  const row = db.get<{ depth: number }>("select depth from contents where id = ?", earlier.id);
  if (!row || row.depth >= MAX_DEPTH || row.depth * bytes.length > MAX_CHAIN_BYTES) return WHOLE;
  const base = earlier.bytes ?? readContent(db, earlier.id);
  const { prefix, suffix } = base ? sharedEnds(base, bytes) : WHOLE;
  return prefix + suffix > bytes.length / 2 ? { base: earlier.id, depth: row.depth + 1, prefix, suffix } : WHOLE;
}

/** Stores a content unless it is stored already. If it mostly equals `earlier`, only the part that differs is stored. */
export function storeContent(db: CheckpointDatabase, { id, bytes }: Content, earlier?: Earlier): void {
  if (hasContent(db, id)) return;
  const { base, depth, prefix, suffix } = earlier ? differenceFrom(db, earlier, bytes) : WHOLE;
  const part = bytes.subarray(prefix, bytes.length - suffix);
  // Deflate even a few bytes, so that a `grep -r` over the repository cannot print an earlier secret.
  const data = deflateRawSync(part, part.length < 512 ? FOR_FEW_BYTES : { level: 1 });
  db.run("insert into contents values (?, ?, ?, ?, ?, ?)", id, base, depth, prefix, suffix, data);
}
