/** Loading this module takes 4 ms, and the hook after a host's tool never needs it. */
const crypto = () => process.getBuiltinModule("node:crypto");

export function sha256(content: string | Uint8Array): string {
  return crypto().createHash("sha256").update(content).digest("hex");
}

/** Returns 32 random hex digits. Node generates UUIDs from a pool, which makes them cheaper than `randomBytes`. */
export function randomHex(): string {
  return crypto().randomUUID().replaceAll("-", "");
}

/** An id such as `art_1f0c9a2b7d3e`, short enough for a model to copy. */
export function newId(prefix: string): string {
  return `${prefix}_${randomHex().slice(0, 12)}`;
}

const IDS_PER_PREFIX = 1024;
let tracePrefix = { digits: "", left: 0 };

/**
 * Like `randomHex`, but consecutive ids share their first three digits, so that inserting a batch of traces touches few
 * pages of the database's index.
 */
export function newTraceId(): string {
  const random = randomHex();
  if (tracePrefix.left-- <= 0) tracePrefix = { digits: random.slice(0, 3), left: IDS_PER_PREFIX };
  return tracePrefix.digits + random.slice(3);
}
