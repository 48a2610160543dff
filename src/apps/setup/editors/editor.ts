import type { JsonPath } from "./jsonc-edit.js";

/** Adds one piece of toolcrib's content to a file's text, or removes it. Any method may throw `UneditableFile`. */
export interface Editor {
  has(text: string): boolean;
  add(text: string): string;
  /**
   * `wasThere` says whether a path existed before `init`. Such a container is the user's, and is kept even if it is
   * empty. Returns "" if nothing is left of the file.
   */
  remove(text: string, wasThere: (path: JsonPath) => boolean): string;
  /** The paths that `text` already has: the containers that lead to the content, and the keys inside the content. */
  containers?(text: string): JsonPath[];
  /** Why the content in `text` may not work after someone has edited it. For example, "is switched off". */
  concern?(text: string): string | undefined;
}
