import pLimit from "p-limit";

/** Releases a slot, and reports whether the server answered while the slot was held. */
export type ReleaseSlot = (wasAnswered: boolean) => void;

/**
 * Returns a function that waits for one of `size` slots, first come, first served. A queue that moves means a busy
 * database, not a dead one, so a wait fails only after `timeoutMs` in which the server answered nobody.
 */
export function createQueue(size: number, timeoutMs: number): () => Promise<ReleaseSlot> {
  const limit = pLimit(size);
  let answered = 0;
  return () =>
    new Promise((resolve, reject) => {
      let seen = answered;
      let gaveUp = false;
      const watch = setInterval(() => {
        gaveUp = answered === seen;
        seen = answered;
        if (!gaveUp) return;
        clearInterval(watch);
        reject(new Error(`it has answered nothing for ${timeoutMs / 1000} s`));
      }, timeoutMs);
      void limit(async () => {
        clearInterval(watch);
        if (!gaveUp && (await new Promise<boolean>((releaseSlot) => resolve(releaseSlot)))) answered++;
      });
    });
}
