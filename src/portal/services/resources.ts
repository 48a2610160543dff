import type { Resource } from "../../tools/tool-context.js";

/** Long-lived objects that tools keep between calls, such as a browser, by name. */
export class Resources {
  readonly #kept = new Map<string, Resource>();

  get<T extends Resource>(name: string, create: () => T): T {
    if (!this.#kept.has(name)) this.#kept.set(name, create());
    // The cast is safe: each name belongs to one tool family, which always stores the same type under it.
    return this.#kept.get(name) as T;
  }

  async leave(root: string): Promise<void> {
    await Promise.allSettled([...this.#kept.values()].map((resource) => resource.leave?.(root)));
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#kept.values()].map((resource) => resource.close?.()));
  }
}
