const LIFETIME_MS = 2;

/**
 * Caches checks of a portal's config files for up to 2 ms, so that one check serves a call and any that arrive with it.
 * Call `invalidate` whenever a call arrives, so that no call relies on a check from before it was sent.
 */
export class RequestCache {
  #generation = 0;

  invalidate(): void {
    this.#generation++;
  }

  /** Returns a function that calls `load` only if its cached result is out of date. */
  memoize<T>(load: () => T): () => T {
    let last: { generation: number; at: number; value: T } | undefined;
    return () => {
      const at = performance.now();
      if (last?.generation !== this.#generation || at - last.at > LIFETIME_MS)
        last = { generation: this.#generation, at, value: load() };
      return last.value;
    };
  }
}
