import { onAbort, within } from "../../base/waiting.js";
import type { Consoles } from "../../store/access.js";
import { isLoopback } from "./address.js";

const RETRY_MS = 5000;

/**
 * Records the console's URL in the store, so that other portals can link to it. Checks every few seconds, and records
 * the URL again if the store was down or has lost it.
 */
export async function keepAnnounced(consoles: Consoles, url: string, closing: AbortSignal): Promise<void> {
  let isAnnounced = false;
  async function announce(): Promise<void> {
    try {
      if (!isAnnounced || !(await consoles.find())) await consoles.announce(url, !isLoopback(new URL(url).host));
      isAnnounced = true;
    } catch {
      isAnnounced = false;
    }
    if (!closing.aborted) timer = setTimeout(announce, RETRY_MS).unref();
  }
  let timer: NodeJS.Timeout | undefined;
  onAbort(closing, () => clearTimeout(timer));
  await within(announce(), RETRY_MS);
}
