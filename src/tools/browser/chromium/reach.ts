import { FilteringProxy } from "../../../base/network/proxy.js";
import { hostOf, isLoopback } from "./address.js";

/**
 * What one browser context may reach: loopback, and the hosts that a person has approved. All its connections go through
 * a proxy, because Playwright's request interception does not see redirects, and a page can bypass it with a WebSocket.
 */
export class Reach {
  readonly #approved = new Set<string>();
  readonly #failures = new Map<string, string>();
  readonly #proxy = new FilteringProxy({
    allows: ({ host }) => this.allows(host),
    onFailure: ({ host }, reason) => void this.#failures.set(host, reason),
  });

  /** Starts the proxy, and returns its URL. */
  async listen(): Promise<string> {
    return `socks5://127.0.0.1:${await this.#proxy.listen()}`;
  }

  approve(host: string): void {
    this.#approved.add(host);
  }

  allows(host: string): boolean {
    return isLoopback(host) || this.#approved.has(host);
  }

  /** Replaces Chromium's generic SOCKS error in `failure` with the real cause, such as ECONNREFUSED. */
  explain(failure: string, url: string): string {
    return failure.replace(/net::ERR_SOCKS_\w+/, () => this.#failures.get(hostOf(url)) ?? "no connection");
  }

  close(): void {
    this.#proxy.close();
  }
}
