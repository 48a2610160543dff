import { HttpError } from "./http-error.js";
import { LIMITS } from "./limits.js";
import { SESSION_HEADER, SESSION_NAME } from "./protocol.js";

/** Tells apart the callers that share a token, where the protocol has no sessions. A session is only the tasks that it entered. */
export class NamedSessions {
  readonly #unnamed = new Set<string>();
  /** Least recently used first. */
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

  /** One without tasks loses nothing by it. The newer half is spared, since a task.start may be on its way there. */
  #evictOne(): void {
    const older = [...this.#named].slice(0, LIMITS.sessions / 2);
    const [name = ""] = older.find(([, tasks]) => tasks.size === 0) ?? older[0] ?? [];
    this.#named.delete(name);
  }
}
