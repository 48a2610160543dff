import { onAbort, within } from "../../base/waiting.js";
import type { Consoles } from "../../store/access.js";
import { isLoopback } from "./address.js";

const RETRY_MS = 5000;

/**
 * Records the console's URL in each store, so that other portals can link to it. Checks every few seconds, and records
 * the URL again if the store was down or has lost it.
 */
export async function keepAnnounced(stores: () => Consoles[], url: string, closing: AbortSignal): Promise<void> {
  const announced = new WeakSet<Consoles>();
  async function announceIn(consoles: Consoles): Promise<void> {
    try {
      if (!announced.has(consoles) || !(await consoles.find()))
        await consoles.announce(url, !isLoopback(new URL(url).host));
      announced.add(consoles);
    } catch {
      announced.delete(consoles);
    }
  }
  async function announce(): Promise<void> {
    await Promise.all(stores().map(announceIn));
    if (!closing.aborted) timer = setTimeout(announce, RETRY_MS).unref();
  }
  let timer: NodeJS.Timeout | undefined;
  onAbort(closing, () => clearTimeout(timer));
  await within(announce(), RETRY_MS);
}
