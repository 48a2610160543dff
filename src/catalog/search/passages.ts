import { firstSentenceEnd, type SearchDocument } from "./fields.js";
import { CAMEL_HUMP } from "./words.js";

/** More than a model reads. A change further on in a long text then needs no new vector. */
const MAX_LENGTH = 1000;

/**
 * The two texts from which a model makes a document's vectors: its first sentence, which details would blur, and the
 * whole. A model knows prose, so a name such as `git.createIssue` is written as words, and addresses are left out.
 */
export function passagesOfDocument({ title, text, keywords }: SearchDocument): string[] {
  const words = title.split(CAMEL_HUMP).join(" ").replace(/[._/-]+/g, " ");
  const prose = text.slice(0, MAX_LENGTH).replace(/<?https?:\/\/\S+/g, "");
  const summary = prose.slice(0, firstSentenceEnd(prose) + 1);
  return [summary, `${prose} ${keywords ?? ""}`].map((part) => `${words}: ${part}`.slice(0, MAX_LENGTH).trim());
}

/** Turns the cosines of the passages into one for each document: the higher of its two, or NaN if either is. */
export function cosinesByDocument(cosines: Float32Array): Float32Array {
  const byDocument = new Float32Array(cosines.length / 2);
  return byDocument.map((_, document) => Math.max(cosines[2 * document] ?? 0, cosines[2 * document + 1] ?? 0));
}
