import { firstSentenceEnd, type SearchDocument } from "./fields.js";
import { CAMEL_HUMP } from "./words.js";

/** More than a model reads. A change further on in a long text then needs no new vector. */
const MAX_LENGTH = 1000;

/** The first part of a name such as `git.createIssue`. Whoever mounted the tool chose it, so it may mean anything. */
const NAMESPACE = /^[\w-]+\.(?=\S+$)/;

/** A model knows prose, so `createIssue` is written as words. */
const asWords = (title: string): string =>
  title
    .split(CAMEL_HUMP)
    .join(" ")
    .replace(/[._/-]+/g, " ");

/**
 * The two texts from which a model makes a document's vectors. One is just the title and the first sentence, which
 * details would blur, and the other is the whole. Addresses are left out.
 */
export function passagesOfDocument({ title, text, keywords = "" }: SearchDocument): string[] {
  const prose = text.slice(0, MAX_LENGTH).replace(/<?https?:\/\/\S+/g, "");
  return [
    `${asWords(title.replace(NAMESPACE, ""))}: ${prose.slice(0, firstSentenceEnd(prose) + 1)}`,
    `${asWords(title)}: ${prose} ${keywords}`,
  ].map((passage) => passage.slice(0, MAX_LENGTH).trim());
}

/** Turns the cosines of the passages into one for each document: the higher of its two, or NaN if either is. */
export function cosinesByDocument(cosines: Float32Array): Float32Array {
  const byDocument = new Float32Array(cosines.length / 2);
  return byDocument.map((_, document) => Math.max(cosines[2 * document] ?? 0, cosines[2 * document + 1] ?? 0));
}
