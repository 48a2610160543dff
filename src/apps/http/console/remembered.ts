interface Entry<Value> {
  value: Promise<Value>;
  causes: Set<string>;
  until: number;
}

/**
 * Keeps what is costly to work out, for all who ask. A value is worked out again when it is older than `freshMs`,
 * or when it is asked for with a cause that it has not seen.
 */
export function remembered<Value>(freshMs: number) {
  const entries = new Map<string, Entry<Value>>();
  return (key: string, causes: string[], load: () => Promise<Value>): Promise<Value> => {
    for (const [name, { until }] of entries) if (until < performance.now()) entries.delete(name);
    const known = entries.get(key);
    if (known && causes.every((cause) => known.causes.has(cause))) return known.value;
    const entry = { value: load(), causes: new Set(causes), until: Number.POSITIVE_INFINITY };
    entries.set(key, entry);
    entry.value.then(
      () => {
        entry.until = performance.now() + freshMs;
      },
      () => {
        entry.until = 0;
      },
    );
    return entry.value;
  };
}
