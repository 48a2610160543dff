import pLimit from "p-limit";
import type { Browser, BrowserContext, Page } from "playwright-core";
import { clip } from "../../../base/text.js";
import { poll, unlessAborted, within } from "../../../base/waiting.js";
import { hostOf } from "./address.js";
import { Gate } from "./gate.js";
import type { Passwords } from "./passwords.js";
import { Watch } from "./watch.js";

/** How long an answer waits for the requests that its action set off. */
const SETTLE_MS = 2000;
const RESPONSE_MS = 2000;
const PARSED_AFTER_A_FRAME = `new Promise((done) =>
  requestAnimationFrame(() => setTimeout(() => done(document.readyState !== "loading"))))`;
const NOT_PLAINLY_LOCAL = /^https?:\/\/(?!(?:localhost|127\.0\.0\.1)[:/])/;

/** One task's browser context: its pages, cookies and approved hosts. */
export class Visit {
  readonly watch: Watch;
  readonly #turn = pLimit(1);
  ended = false;

  private constructor(
    private readonly context: BrowserContext,
    readonly gate: Gate,
    readonly passwords: Passwords,
  ) {
    this.watch = new Watch(context, gate, (text) => passwords.mask(text));
    context.on("page", (page) => page.on("crash", () => void page.close().catch(() => {})));
    context.on("close", () => {
      this.ended = true;
      gate.close();
    });
  }

  static async begin(browser: Browser, passwords: Passwords): Promise<Visit> {
    const gate = new Gate();
    try {
      // Without that rule, Chromium goes straight to loopback and to link-local addresses.
      const proxy = { server: await gate.listen(), bypass: "<-loopback>" };
      const context = await browser.newContext({ proxy, acceptDownloads: false });
      // The gate would refuse these too, but an error page would then replace the one that the caller is working in.
      await context.route(NOT_PLAINLY_LOCAL, (route) =>
        (gate.admits(hostOf(route.request().url())) ? route.continue() : route.abort("aborted")).catch(() => {}),
      );
      return new Visit(context, gate, passwords);
    } catch (error) {
      gate.close();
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
  inTurn<T>(work: () => Promise<T>, signal: AbortSignal): Promise<T> {
    return this.#turn(() => {
      signal.throwIfAborted();
      this.watch.pending.clear();
      return work();
    });
  }

  /** Gives the page a moment to act on an input, so that the answer shows what came of it. */
  async settle(signal: AbortSignal): Promise<void> {
    const patience = AbortSignal.any([signal, AbortSignal.timeout(SETTLE_MS)]);
    const quiet = async () => {
      const { page } = this;
      // It throws where a navigation replaces the document meanwhile.
      const parsed = await page?.evaluate(PARSED_AFTER_A_FRAME).catch(() => false);
      return page === this.page && parsed !== false && this.watch.pending.size === 0;
    };
    // Twice running, since a page acts on a reply only after its request has ended.
    const settled = poll(async () => ((await quiet()) && (await quiet())) || undefined, patience, 20);
    // A page that never falls quiet is no failure of the action.
    await unlessAborted(settled, patience).catch(() => {});
  }

  /** A script that never yields would hold up every later call. Returns whether the page was closed for that. */
  async closeIfStuck(): Promise<boolean> {
    const { page } = this;
    if (!page || this.watch.unanswered.size > 0) return false;
    const answered = page.evaluate("true").catch(() => true);
    if (await within(answered, RESPONSE_MS)) return false;
    await page.close().catch(() => {});
    return true;
  }

  async state() {
    const { page } = this;
    const title = page && (await within(page.title(), RESPONSE_MS).catch(() => undefined));
    const short = (text = "") => clip(this.passwords.mask(text), 1000);
    return { url: short(page?.url()), title: short(title), ...this.watch.news() };
  }

  async end(): Promise<void> {
    this.ended = true;
    this.gate.close();
    await this.context.close().catch(() => {});
  }
}
