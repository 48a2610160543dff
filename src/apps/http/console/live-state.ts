import { ToolError } from "../../../base/errors.js";
import { clip } from "../../../base/text.js";
import { within } from "../../../base/waiting.js";
import { singleFlight } from "../single-flight.js";
import { displayJson, faultOf } from "./reply.js";
import type { Repositories, Served } from "./repositories.js";
import type { Live, LiveState } from "./wire.js";

const POLL_MS = 400;
const STORE_TIMEOUT_MS = 5000;

type Listener = (json: string) => void;

async function readLiveState({ id: repository, name, path, portal }: Served): Promise<Live> {
  const { store, decisions } = portal;
  const [revision, pending, questions, unread, tasks] = await Promise.all([
    store.traces.revision(),
    decisions.pending(),
    store.questions.pending(),
    store.messages.unread(),
    store.tasks.live(),
  ]);
  return {
    revision: `${revision} ${unread.length}`,
    repositories: [{ id: repository, name, path }],
    waiting: pending.map(({ id, title, tool, effect, task, createdAt }) => ({
      id,
      repository,
      title,
      tool,
      effect,
      task,
      createdAt,
    })),
    questions: questions.map(({ id, task, text }) => ({ id, repository, task, text: clip(text, 300) })),
    tasks: tasks.flatMap(({ id, title, status }) => (status === "open" ? { id, repository, title } : [])),
  };
}

const joinStates = (states: Live[]): Live => ({
  revision: states.map(({ revision }) => revision).join(),
  repositories: states.flatMap(({ repositories }) => repositories),
  waiting: states.flatMap(({ waiting }) => waiting).sort((a, b) => a.createdAt - b.createdAt),
  questions: states.flatMap(({ questions }) => questions),
  tasks: states.flatMap(({ tasks }) => tasks),
});

/** Polls the store for the live state. All listeners share one poll, which stops while there are no listeners. */
export class LiveStatePoller {
  readonly #listeners = new Set<Listener>();
  readonly #reads = new WeakMap<Served, () => Promise<LiveState>>();
  #last: string | undefined;
  #isPolling = false;

  constructor(private readonly repositories: Repositories) {}

  /** If the store hangs, reports an error, and sends no new query until the store answers. */
  async #read(served: Served): Promise<LiveState> {
    const read =
      this.#reads.get(served) ??
      singleFlight(() => readLiveState(served).catch((error: unknown) => ({ fault: faultOf(error) })));
    this.#reads.set(served, read);
    const timeoutError = () =>
      new ToolError("UNAVAILABLE", "The store does not answer.", { next: "Check its database." });
    return (await within(read(), STORE_TIMEOUT_MS)) ?? { fault: faultOf(timeoutError()) };
  }

  /** The current state of all repositories, as JSON. One that cannot be read is left out, unless it is the console's own. */
  async current(): Promise<string> {
    const all = this.repositories.list();
    const states = await Promise.all(all.map((served) => this.#read(served)));
    const read = states.flatMap((state) => ("fault" in state ? [] : state));
    const isOwnDown = all[0] === this.repositories.home && states[0] && "fault" in states[0];
    return displayJson(
      read.length > 0 && !isOwnDown ? joinStates(read) : states[0],
      (await all[0].portal.context()).mask,
    );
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
