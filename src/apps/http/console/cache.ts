interface Entry<Value> {
  value: Promise<Value>;
  changes: Set<string>;
  expiresAt: number;
}

/**
 * Keeps what is costly to work out, for all who ask. A value is worked out again when it is older than `freshMs`,
 * or when it is asked for with a cause that it has not seen.
 */
export function createCache<Value>(ttlMs: number) {
  const entries = new Map<string, Entry<Value>>();
  return (key: string, changes: string[], load: () => Promise<Value>): Promise<Value> => {
    for (const [name, { expiresAt }] of entries) if (expiresAt < performance.now()) entries.delete(name);
    const known = entries.get(key);
    if (known && changes.every((change) => known.changes.has(change))) return known.value;
    const entry = { value: load(), changes: new Set(changes), expiresAt: Number.POSITIVE_INFINITY };
    entries.set(key, entry);
    entry.value.then(
      () => {
        entry.expiresAt = performance.now() + ttlMs;
      },
      () => {
        entry.expiresAt = 0;
      },
    );
    return entry.value;
  };
}
