import type { JsonPath } from "./jsonc-edit.js";

/** Puts one piece of content into a file's text, or takes it out. Any method may throw `Unreadable`. */
export interface Editor {
  has(text: string): boolean;
  add(text: string): string;
  /** `wasThere` says whether an empty container is the user's own. An empty result means that nothing is left. */
  remove(text: string, wasThere: (path: JsonPath) => boolean): string;
  /** The containers on the way to the content, and the keys in it, that `text` already has. */
  containers?(text: string): JsonPath[];
  /** Why what `text` has may not work, where someone has changed it. */
  concern?(text: string): string | undefined;
}
