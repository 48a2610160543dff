import { ToolError } from "../../../base/errors.js";
import { clip } from "../../../base/text.js";
import { within } from "../../../base/waiting.js";
import type { Portal } from "../../../portal/portal.js";
import { singleFlight } from "../single-flight.js";
import { displayJson, faultOf } from "./reply.js";
import type { LiveState } from "./wire.js";

const POLL_MS = 400;
const STORE_TIMEOUT_MS = 5000;

type Listener = (json: string) => void;

async function readLiveState({ store, decisions }: Portal): Promise<LiveState> {
  const [revision, pending, tasks] = await Promise.all([
    store.traces.revision(),
    decisions.pending(),
    store.tasks.live(),
  ]);
  return {
    revision,
    waiting: pending.map(({ id, tool, effect, task, reason, createdAt }) => ({
      id,
      tool,
      effect,
      task,
      reason: clip(reason, 300),
      createdAt,
    })),
    titles: Object.fromEntries(tasks.flatMap(({ id, title, status }) => (status === "open" ? [[id, title]] : []))),
  };
}

/** Polls the store for the live state. All listeners share one poll, which stops while there are no listeners. */
export class LiveStatePoller {
  readonly #listeners = new Set<Listener>();
  readonly #read = singleFlight(() =>
    readLiveState(this.portal).catch((error: unknown) => ({ fault: faultOf(error) })),
  );
  #last: string | undefined;
  #isPolling = false;

  constructor(private readonly portal: Portal) {}

  /**
   * The current state as JSON. If the store hangs, reports an error, and sends no new query until the store answers.
   */
  async current(): Promise<string> {
    const timeoutError = () =>
      new ToolError("UNAVAILABLE", "The store does not answer.", { next: "Check its database." });
    const state = (await within(this.#read(), STORE_TIMEOUT_MS)) ?? { fault: faultOf(timeoutError()) };
    return displayJson(state, (await this.portal.context()).mask);
  }

  /** Calls `listener` with the current state, and then with each change. Returns a function that unsubscribes. */
  listen(listener: Listener): () => void {
    this.#listeners.add(listener);
    if (this.#last) listener(this.#last);
    if (!this.#isPolling) void this.#poll();
    return () => void this.#listeners.delete(listener);
  }

  async #poll(): Promise<void> {
    this.#isPolling = this.#listeners.size > 0;
    if (!this.#isPolling) {
      this.#last = undefined;
      return;
    }
    const json = await this.current().catch(() => this.#last);
    if (json && json !== this.#last) for (const listener of this.#listeners) listener(json);
    this.#last = json;
    setTimeout(() => this.#poll(), POLL_MS).unref();
  }
}
