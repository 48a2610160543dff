export interface SearchDocument {
  title: string;
  /** Its first sentence counts for more than the rest. */
  text: string;
  /** Other words that someone might search for it by. */
  keywords?: string;
  /** The names of its parts. */
  labels?: string;
  /** Text that is often boilerplate, and should do little more than break ties. */
  smallPrint?: string;
}

export interface Field {
  weight: number;
  /** BM25's b: how far a word counts for less in a longer field, from 0 to 1. */
  lengthPenalty: number;
  textOf(document: SearchDocument): string;
}

/** A short title or summary is a more exact one. */
const CONCISE = 0.5;
/** A long text tends to mean that a thing does more, not that its author is wordy. */
const OPEN_ENDED = 0.1;

function firstSentenceEnd(text: string): number {
  const end = text.search(/[.!?]\s|[\n。！？]/);
  return end === -1 ? text.length : end;
}

export const TITLE: Field = { weight: 2.5, lengthPenalty: CONCISE, textOf: ({ title }) => title };

/** The fields that say what a document is about. Their word order is kept, for phrases and for meaning. */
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
