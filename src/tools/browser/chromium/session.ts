import pLimit from "p-limit";
import type { Browser, BrowserContext, Page } from "playwright-core";
import { clip } from "../../../base/text.js";
import { poll, unlessAborted, within } from "../../../base/waiting.js";
import { hostOf } from "./address.js";
import { PageMonitor } from "./monitor.js";
import type { Passwords } from "./passwords.js";
import { Reach } from "./reach.js";

/** How long a tool waits for the requests that its action started, before it returns. */
const SETTLE_TIMEOUT_MS = 2000;
const RESPONSE_TIMEOUT_MS = 2000;
const PARSED_AFTER_A_FRAME = `new Promise((done) =>
  requestAnimationFrame(() => setTimeout(() => done(document.readyState !== "loading"))))`;
const MAYBE_REMOTE_URL = /^https?:\/\/(?!(?:localhost|127\.0\.0\.1)[:/])/;

/** One checkout's browser context, with its pages, cookies and approved hosts. */
export class BrowserSession {
  readonly monitor: PageMonitor;
  readonly #queue = pLimit(1);
  ended = false;

  private constructor(
    private readonly context: BrowserContext,
    readonly proxy: Reach,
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
    const proxy = new Reach();
    try {
      // Without "<-loopback>", Chromium bypasses the proxy for loopback and link-local addresses.
      const proxyOptions = { server: await proxy.listen(), bypass: "<-loopback>" };
      const context = await browser.newContext({ proxy: proxyOptions, acceptDownloads: false });
      // Abort requests to blocked hosts here. The proxy would refuse them too, but then Chromium's error page would
      // replace the page that the caller is working in.
      await context.route(MAYBE_REMOTE_URL, (route) =>
        (proxy.allows(hostOf(route.request().url())) ? route.continue() : route.abort("aborted")).catch(() => {}),
      );
      return new BrowserSession(context, proxy, passwords);
    } catch (error) {
      proxy.close();
      throw error;
    }
  }

  /** The newest page with content. Tools therefore act on a popup while it is open, and then on its opener again. */
  get page(): Page | undefined {
    if (this.ended) return undefined;
    const pages = this.context.pages();
    return pages.findLast((page) => !/^(about:blank|chrome-error:|$)/.test(page.url())) ?? pages[0];
  }

  /** Closes all popups and returns the first page, which is created if there is none. */
  async onlyPage(): Promise<Page> {
    const [first, ...popups] = this.context.pages();
    await Promise.all(popups.map((popup) => popup.close()));
    return first ?? this.context.newPage();
  }

  /** Runs `work` after all earlier calls have finished, because the calls share one page. */
  enqueue<T>(work: () => Promise<T>, signal: AbortSignal): Promise<T> {
    return this.#queue(() => {
      signal.throwIfAborted();
      this.monitor.pending.clear();
      return work();
    });
  }

  /** Waits briefly for the page to render and its requests to finish, so that a result shows what an action did. */
  async settle(signal: AbortSignal): Promise<void> {
    const deadline = AbortSignal.any([signal, AbortSignal.timeout(SETTLE_TIMEOUT_MS)]);
    const quiet = async () => {
      const { page } = this;
      // `evaluate` throws if a navigation replaces the document while it runs.
      const parsed = await page?.evaluate(PARSED_AFTER_A_FRAME).catch(() => false);
      return page === this.page && parsed !== false && this.monitor.pending.size === 0;
    };
    // Check twice in a row, because a page handles a response only after the request has finished.
    const settled = poll(async () => ((await quiet()) && (await quiet())) || undefined, deadline, 20);
    // A page that stays busy past the deadline does not make the action fail.
    await unlessAborted(settled, deadline).catch(() => {});
  }

  /** Closes the page if an endless script blocks it, which would block every later call. Returns whether it did. */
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
