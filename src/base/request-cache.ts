const LIFETIME_MS = 2;

/**
 * One look at the files that configure a portal serves a whole call, and all that arrive together. `renew` is called as
 * each arrives, so that none is decided by what was seen before it was sent.
 */
export class RequestCache {
  #generation = 0;

  renew(): void {
    this.#generation++;
  }

  once<T>(load: () => T): () => T {
    let last: { generation: number; at: number; value: T } | undefined;
    return () => {
      const at = performance.now();
      if (last?.generation !== this.#generation || at - last.at > LIFETIME_MS)
        last = { generation: this.#generation, at, value: load() };
      return last.value;
    };
  }
}
