import type { Resident } from "../../tools/context.js";

/** What tools keep between calls, by name. */
export class Residents {
  readonly #kept = new Map<string, Resident>();

  get<T extends Resident>(name: string, create: () => T): T {
    if (!this.#kept.has(name)) this.#kept.set(name, create());
    // A name belongs to one tool family, which always keeps the same type under it.
    return this.#kept.get(name) as T;
  }

  async leave(root: string): Promise<void> {
    await Promise.allSettled([...this.#kept.values()].map((resident) => resident.leave?.(root)));
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#kept.values()].map((resident) => resident.close?.()));
  }
}
