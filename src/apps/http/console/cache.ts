interface Entry<Value> {
  value: Promise<Value>;
  changes: Set<string>;
  expiresAt: number;
}

/**
 * Creates a cache for values that are slow to compute. `changes` identifies the events that affect a value, such as
 * calls that edited a task. The value is loaded again if it is older than `ttlMs`, or if `changes` has an item that was
 * not there when the value was loaded. Failures are not cached.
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
