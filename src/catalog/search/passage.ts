import type { SearchDocument } from "./fields.js";
import { CAMEL_HUMP } from "./words.js";

/** More than a model reads. A change further on in a long text then needs no new vector. */
const MAX_LENGTH = 1000;

/**
 * The text from which a model makes a document's vector. A model knows prose, so a name such as `git.createIssue` is
 * written as words, and addresses are left out.
 */
export function passageOf({ title, text, keywords }: SearchDocument): string {
  const words = title.split(CAMEL_HUMP).join(" ").replace(/[._/-]+/g, " ");
  const prose = text.slice(0, MAX_LENGTH).replace(/<?https?:\/\/\S+/g, "");
  return `${words}: ${prose}${keywords ? ` ${keywords}` : ""}`.slice(0, MAX_LENGTH);
}
