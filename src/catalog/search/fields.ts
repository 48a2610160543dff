export interface SearchDocument {
  title: string;
  /** The description. Its first sentence is weighted more than the rest. */
  text: string;
  /** Other words that someone might use to search for the document. */
  keywords?: string;
  /** The names of the document's parts, such as a tool's parameters. */
  labels?: string;
  /** Text that is often boilerplate, and should do little more than break ties. */
  smallPrint?: string;
}

export interface Field {
  weight: number;
  /** BM25's `b` parameter, from 0 to 1: how much less a word counts in a longer field. */
  lengthPenalty: number;
  textOf(document: SearchDocument): string;
}

/** A strong length penalty, because a match in a short title or summary is a more exact match. */
const CONCISE = 0.5;
/** A weak length penalty, because a long text usually means that a tool does more, not that its author is wordy. */
const OPEN_ENDED = 0.1;

export function firstSentenceEnd(text: string): number {
  const end = text.search(/[.!?]\s|[\n。！？]/);
  return end === -1 ? text.length : end;
}

export const TITLE: Field = { weight: 2.5, lengthPenalty: CONCISE, textOf: ({ title }) => title };

/** The fields that say what a document is about. The reranker also uses these to match phrases and compare meaning. */
export const PROSE_FIELDS: Field[] = [
  TITLE,
  { weight: 1, lengthPenalty: CONCISE, textOf: ({ text }) => text.slice(0, firstSentenceEnd(text)) },
  { weight: 1, lengthPenalty: OPEN_ENDED, textOf: ({ keywords = "" }) => keywords },
  { weight: 0.4, lengthPenalty: OPEN_ENDED, textOf: ({ text }) => text.slice(firstSentenceEnd(text)) },
];

export const MINOR_FIELDS: Field[] = [
  { weight: 0.3, lengthPenalty: OPEN_ENDED, textOf: ({ labels = "" }) => labels },
  { weight: 0.1, lengthPenalty: OPEN_ENDED, textOf: ({ smallPrint = "" }) => smallPrint },
];
