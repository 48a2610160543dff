import pLimit from "p-limit";

/** Gives a turn back, and says whether the server answered during it. */
export type ReleaseSlot = (wasAnswered: boolean) => void;

/**
 * Hands out `size` turns at a time, in the order of asking. A queue that moves is a busy database, not one that is
 * down, so a wait fails only after `timeoutMs` in which the server answered nobody.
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
