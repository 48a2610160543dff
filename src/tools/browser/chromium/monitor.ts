import type { BrowserContext, Dialog, Page, Request } from "playwright-core";
import { hostOf } from "./address.js";
import { LineBuffer } from "./line-buffer.js";
import type { Reach } from "./reach.js";

const MAX_NEW_LINES = 5;
const MAX_BLOCKED_HOSTS = 20;
const AWAITED_REQUEST_TYPES = ["document", "fetch", "xhr"];

/** Records the errors, requests and downloads of a browser context's pages, and answers their dialogs. */
export class PageMonitor {
  readonly errors: LineBuffer;
  readonly #events: LineBuffer;
  /** The hosts that were blocked since the last tool result. */
  readonly #blocked = new Set<string>();
  /** The requests that started during the current call and have not finished. */
  readonly pending = new Set<Request>();
  /** The navigations that are waiting for a server's response. A page cannot run `evaluate` during that wait. */
  readonly unanswered = new Set<Request>();
  /** Whether the current call accepts confirm and prompt dialogs. A string accepts, and is the prompt's answer. */
  accept: boolean | string = false;
  /** The origin that a navigation was last redirected to, if that redirect was blocked. */
  redirectedTo: string | undefined;

  constructor(
    context: BrowserContext,
    private readonly proxy: Reach,
    mask: (text: string) => string,
  ) {
    this.errors = new LineBuffer(mask);
    this.#events = new LineBuffer(mask);
    context.on("page", (page) => this.#watchPage(page));
    context.on("dialog", (dialog) => this.#answerDialog(dialog));
    context.on("console", (message) => {
      // Skip "Failed to load resource": Chromium logs it, without the URL, for failures that are recorded below.
      if (!["error", "assert"].includes(message.type()) || message.text().startsWith("Failed to load resource")) return;
      this.errors.add(`console: ${message.text()}`);
    });
    context.on("weberror", (failure) => {
      const { stack, message } = failure.error();
      this.errors.add(`page: ${(stack || message).split(/\n\s*/, 3).join(" ")}`);
    });
    context.on("request", (request) => {
      if (AWAITED_REQUEST_TYPES.includes(request.resourceType())) this.pending.add(request);
      if (request.isNavigationRequest()) this.unanswered.add(request);
      if (request.isNavigationRequest() && request.redirectedFrom() && !proxy.allows(hostOf(request.url())))
        this.redirectedTo = new URL(request.url()).origin;
    });
    context.on("response", (response) => {
      this.unanswered.delete(response.request());
      if (response.status() < 400 || response.url().endsWith("/favicon.ico")) return;
      this.errors.add(`network: ${response.status()} ${response.request().method()} ${response.url()}`);
    });
    context.on("requestfinished", (request) => this.pending.delete(request));
    context.on("requestfailed", (request) => {
      this.pending.delete(request);
      this.unanswered.delete(request);
      const url = request.url();
      const cause = request.failure()?.errorText ?? "failed";
      if (this.#recordIfBlocked(url) || cause === "net::ERR_ABORTED") return;
      this.errors.add(`network: ${proxy.explain(cause, url)} ${request.method()} ${url}`);
    });
  }

  /** Returns the errors, events and blocked hosts that have been recorded since the last call of this method. */
  takeNew(): { errors?: string[]; events?: string[]; blocked?: string[]; next?: string } {
    const errors = this.errors.takeNew(MAX_NEW_LINES);
    const events = this.#events.takeNew(MAX_NEW_LINES);
    const blocked = [...this.#blocked];
    this.#blocked.clear();
    return {
      ...(errors.length > 0 && { errors }),
      ...(events.length > 0 && { events }),
      ...(blocked.length > 0 && {
        blocked,
        next: "If a blocked host is needed, browser.open an address on it, which asks the user. Then come back.",
      }),
    };
  }

  #recordIfBlocked(url: string): boolean {
    const host = hostOf(url);
    if (!/^(http|ws)s?:/.test(url) || this.proxy.allows(host)) return false;
    if (this.#blocked.size < MAX_BLOCKED_HOSTS) this.#blocked.add(host);
    this.errors.add(`blocked: ${url}`);
    return true;
  }

  #watchPage(page: Page): void {
    page.on("websocket", (socket) => this.#recordIfBlocked(socket.url()));
    page.on("download", (file) => this.#events.add(`The download of ${file.suggestedFilename()} was refused.`));
    page.on("close", () => this.unanswered.clear());
    page.on("crash", () => this.errors.add(`page: ${page.url()} crashed`));
  }

  #answerDialog(dialog: Dialog): void {
    const asks = ["confirm", "prompt"].includes(dialog.type());
    const accepted = !asks || this.accept !== false;
    const outcome = accepted ? "accepted" : "dismissed; repeat with accept: true to agree";
    this.#events.add(`${dialog.type()} dialog (${outcome}): ${dialog.message()}`);
    const text = typeof this.accept === "string" ? this.accept : dialog.defaultValue();
    // Answering fails if the page has closed in the meantime, which does no harm.
    (accepted ? dialog.accept(text) : dialog.dismiss()).catch(() => {});
  }
}
