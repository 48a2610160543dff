import pLimit from "p-limit";
import type { Browser } from "playwright-core";
import { ToolError } from "../../../base/errors.js";
import { Passwords } from "./passwords.js";
import { BrowserSession } from "./session.js";

const IDLE_TIMEOUT_MS = 30 * 60_000;

/** A portal's one Chromium process, with a session for each checkout. Chromium quits when the last session ends. */
export class Browsers {
  #browser: Browser | undefined;
  #closed = false;
  /**
   * Sessions start and end one at a time, so two tasks never launch two browsers, and Chromium never quits while a
   * session is starting.
   */
  readonly #queue = pLimit(1);
  readonly #sessions = new Map<string, BrowserSession>();
  /** Each checkout's passwords outlast its session, because the web application may show them again in the next one. */
  readonly #passwords = new Map<string, Passwords>();
  readonly #usage = new Map<string, { calls: number; idle?: NodeJS.Timeout }>();

  constructor(private readonly idleMs = IDLE_TIMEOUT_MS) {}

  find(root: string): BrowserSession | undefined {
    return this.#sessions.get(root);
  }

  /** Returns the session of the checkout at `root`. Starts one if the checkout has none, or if its last has ended. */
  sessionFor(root: string, launch: () => Promise<Browser>): Promise<BrowserSession> {
    return this.#queue(async () => {
      if (this.#closed) throw new ToolError("CANCELLED", "The portal is closing.", { next: "Use a new portal." });
      const known = this.#sessions.get(root);
      if (known && !known.ended) return known;
      if (!this.#browser?.isConnected()) this.#browser = await launch();
      const passwords = this.#passwords.get(root) ?? new Passwords();
      this.#passwords.set(root, passwords);
      const session = await BrowserSession.begin(this.#browser, passwords);
      this.#sessions.set(root, session);
      return session;
    });
  }

  /** Runs `work`, and holds off the idle timeout of the checkout's session until `work` is done. */
  async using<T>(root: string, work: () => Promise<T>): Promise<T> {
    const use = this.#usage.get(root) ?? { calls: 0 };
    this.#usage.set(root, use);
    clearTimeout(use.idle);
    use.calls++;
    try {
      return await work();
    } finally {
      if (--use.calls === 0) use.idle = setTimeout(() => void this.end(root), this.idleMs).unref();
    }
  }

  /** Ends the session of the checkout at `root`. Returns whether there was one. */
  end(root: string): Promise<boolean> {
    return this.#queue(async () => {
      const session = this.#sessions.get(root);
      this.#sessions.delete(root);
      await session?.end();
      if (this.#sessions.size === 0) await this.#quit();
      return session !== undefined;
    });
  }

  async leave(root: string): Promise<void> {
    clearTimeout(this.#usage.get(root)?.idle);
    await this.end(root);
    this.#usage.delete(root);
    this.#passwords.delete(root);
  }

  close(): Promise<void> {
    this.#closed = true;
    for (const { idle } of this.#usage.values()) clearTimeout(idle);
    return this.#queue(() => this.#quit());
  }

  async #quit(): Promise<void> {
    await this.#browser?.close().catch(() => {});
    this.#browser = undefined;
  }
}
