const LIFETIME_MS = 2;

/**
 * One look at the files that configure a portal serves a whole call, and all that arrive together. `renew` is called as
 * each arrives, so that none is decided by what was seen before it was sent.
 */
export class RequestCache {
  #turn = 0;

  renew(): void {
    this.#turn++;
  }

  once<T>(look: () => T): () => T {
    let last: { turn: number; at: number; seen: T } | undefined;
    return () => {
      const at = performance.now();
      if (last?.turn !== this.#turn || at - last.at > LIFETIME_MS) last = { turn: this.#turn, at, seen: look() };
      return last.seen;
    };
  }
}
