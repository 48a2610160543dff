import { HttpError } from "./http-error.js";
import { LIMITS } from "./limits.js";
import { SESSION_HEADER, SESSION_NAME } from "./protocol.js";

/**
 * Tells apart callers that share a token, on protocols without sessions. Each caller sends a name in a header. A
 * session's only state is the set of tasks that its caller has started or resumed.
 */
export class NamedSessions {
  readonly #unnamed = new Set<string>();
  /** Each session's tasks by session name, with the least recently used session first. */
  readonly #named = new Map<string, Set<string>>();

  entered(name: string | undefined): Set<string> {
    if (name === undefined) return this.#unnamed;
    if (!SESSION_NAME.test(name)) {
      const message = `${SESSION_HEADER} must be up to 64 letters, digits and . _ -`;
      throw new HttpError(400, "VALIDATION_ERROR", message, "Send a name of your choice, such as a UUID.");
    }
    const tasks = this.#named.get(name) ?? new Set();
    this.#named.delete(name);
    if (this.#named.size >= LIMITS.sessions) this.#evictOne();
    this.#named.set(name, tasks);
    return tasks;
  }

  /**
   * Evicts an old session, preferably one without tasks, which loses nothing. The newer half is never evicted, because
   * a session there may be waiting for its task.start to finish.
   */
  #evictOne(): void {
    const older = [...this.#named].slice(0, LIMITS.sessions / 2);
    const [name = ""] = older.find(([, tasks]) => tasks.size === 0) ?? older[0] ?? [];
    this.#named.delete(name);
  }
}
