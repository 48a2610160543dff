import type { Resource } from "../../tools/context.js";

/** What tools keep between calls, by name. */
export class Resources {
  readonly #kept = new Map<string, Resource>();

  get<T extends Resource>(name: string, create: () => T): T {
    if (!this.#kept.has(name)) this.#kept.set(name, create());
    // A name belongs to one tool family, which always keeps the same type under it.
    return this.#kept.get(name) as T;
  }

  async leave(root: string): Promise<void> {
    await Promise.allSettled([...this.#kept.values()].map((resource) => resource.leave?.(root)));
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#kept.values()].map((resource) => resource.close?.()));
  }
}
