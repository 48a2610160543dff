import pLimit from "p-limit";
import type { Browser, BrowserContext, Page } from "playwright-core";
import { clip } from "../../../base/text.js";
import { poll, unlessAborted, within } from "../../../base/waiting.js";
import { hostOf } from "./address.js";
import { PageMonitor } from "./monitor.js";
import type { Passwords } from "./passwords.js";
import { SocksProxy } from "./proxy.js";

/** How long an answer waits for the requests that its action set off. */
const SETTLE_TIMEOUT_MS = 2000;
const RESPONSE_TIMEOUT_MS = 2000;
const PARSED_AFTER_A_FRAME = `new Promise((done) =>
  requestAnimationFrame(() => setTimeout(() => done(document.readyState !== "loading"))))`;
const MAYBE_REMOTE_URL = /^https?:\/\/(?!(?:localhost|127\.0\.0\.1)[:/])/;

/** One task's browser context: its pages, cookies and approved hosts. */
export class BrowserSession {
  readonly monitor: PageMonitor;
  readonly #queue = pLimit(1);
  ended = false;

  private constructor(
    private readonly context: BrowserContext,
    readonly proxy: SocksProxy,
    readonly passwords: Passwords,
  ) {
    this.monitor = new PageMonitor(context, proxy, (text) => passwords.mask(text));
    context.on("page", (page) => page.on("crash", () => void page.close().catch(() => {})));
    context.on("close", () => {
      this.ended = true;
      proxy.close();
    });
  }

  static async begin(browser: Browser, passwords: Passwords): Promise<BrowserSession> {
    const proxy = new SocksProxy();
    try {
      // Without that rule, Chromium goes straight to loopback and to link-local addresses.
      const proxyOptions = { server: await proxy.listen(), bypass: "<-loopback>" };
      const context = await browser.newContext({ proxy: proxyOptions, acceptDownloads: false });
      // The gate would refuse these too, but an error page would then replace the one that the caller is working in.
      await context.route(MAYBE_REMOTE_URL, (route) =>
        (proxy.allows(hostOf(route.request().url())) ? route.continue() : route.abort("aborted")).catch(() => {}),
      );
      return new BrowserSession(context, proxy, passwords);
    } catch (error) {
      proxy.close();
      throw error;
    }
  }

  /** The newest page, so a popup is followed, and its opener is back once it closes. */
  get page(): Page | undefined {
    if (this.ended) return undefined;
    const pages = this.context.pages();
    return pages.findLast((page) => !/^(about:blank|chrome-error:|$)/.test(page.url())) ?? pages[0];
  }

  /** The first page, with any popups closed. */
  async onlyPage(): Promise<Page> {
    const [first, ...popups] = this.context.pages();
    await Promise.all(popups.map((popup) => popup.close()));
    return first ?? this.context.newPage();
  }

  /** Runs `work` once earlier calls are done, since they share a page. */
  enqueue<T>(work: () => Promise<T>, signal: AbortSignal): Promise<T> {
    return this.#queue(() => {
      signal.throwIfAborted();
      this.monitor.pending.clear();
      return work();
    });
  }

  /** Gives the page a moment to act on an input, so that the answer shows what came of it. */
  async settle(signal: AbortSignal): Promise<void> {
    const deadline = AbortSignal.any([signal, AbortSignal.timeout(SETTLE_TIMEOUT_MS)]);
    const quiet = async () => {
      const { page } = this;
      // It throws where a navigation replaces the document meanwhile.
      const parsed = await page?.evaluate(PARSED_AFTER_A_FRAME).catch(() => false);
      return page === this.page && parsed !== false && this.monitor.pending.size === 0;
    };
    // Twice running, since a page acts on a reply only after its request has ended.
    const settled = poll(async () => ((await quiet()) && (await quiet())) || undefined, deadline, 20);
    // A page that never falls quiet is no failure of the action.
    await unlessAborted(settled, deadline).catch(() => {});
  }

  /** A script that never yields would hold up every later call. Returns whether the page was closed for that. */
  async closeIfStuck(): Promise<boolean> {
    const { page } = this;
    if (!page || this.monitor.unanswered.size > 0) return false;
    const answered = page.evaluate("true").catch(() => true);
    if (await within(answered, RESPONSE_TIMEOUT_MS)) return false;
    await page.close().catch(() => {});
    return true;
  }

  async state() {
    const { page } = this;
    const title = page && (await within(page.title(), RESPONSE_TIMEOUT_MS).catch(() => undefined));
    const short = (text = "") => clip(this.passwords.mask(text), 1000);
    return { url: short(page?.url()), title: short(title), ...this.monitor.takeNew() };
  }

  async end(): Promise<void> {
    this.ended = true;
    this.proxy.close();
    await this.context.close().catch(() => {});
  }
}
