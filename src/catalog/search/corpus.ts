import { stem } from "porter2";
import { partsOf } from "./compounds.js";
import { type Field, MINOR_FIELDS, PROSE_FIELDS, type SearchDocument, TITLE } from "./fields.js";
import { IntegerList } from "./integer-list.js";
import type { Lexicon } from "./lexicon.js";
import { runsOf, tokenize } from "./words.js";

/** The terms of all documents in one array. Document `n` has the terms from `starts[n]` up to `starts[n + 1]`. */
export interface TermLists {
  terms: Int32Array;
  starts: Int32Array;
}

export interface FieldTerms extends Field {
  words: TermLists;
  alternates: TermLists;
}

/** The documents, with each word replaced by a term, which is the integer id of the word's stem. */
export interface Corpus {
  size: number;
  termOfStem: Map<string, number>;
  termOfWord: Map<string, number>;
  /** The fields that describe a document. The first is the title. */
  prose: FieldTerms[];
  minor: FieldTerms[];
}

function collectLists() {
  const terms = new IntegerList();
  const starts = new IntegerList();
  starts.push(0);
  return {
    add(more: number[]) {
      for (const term of more) terms.push(term);
    },
    endDocument: () => starts.push(terms.length),
    finish: (): TermLists => ({ terms: terms.toArray(), starts: starts.toArray() }),
  };
}

export function readCorpus(documents: SearchDocument[], lexicon: Lexicon): Corpus {
  const termOfStem = new Map<string, number>();
  const termOfWord = new Map<string, number>();

  function termOf(word: string): number {
    let term = termOfWord.get(word);
    if (term === undefined) {
      const stemmed = stem(word);
      term = termOfStem.get(stemmed) ?? termOfStem.size;
      termOfStem.set(stemmed, term);
      termOfWord.set(word, term);
    }
    return term;
  }

  function readField(field: Field): FieldTerms {
    // Cache by run of letters: nearly every run is a repeat, and tokenizing costs far more than a lookup.
    const seen = new Map<string, { words: number[]; alternates: number[] }>();
    function termsOf(run: string) {
      const { words, alternates } = tokenize(run);
      // Split compounds only in titles. In prose, an unknown word is rarely several words run together.
      const parts = field === TITLE ? words.flatMap((word) => partsOf(word, lexicon)) : [];
      const terms = { words: words.map(termOf), alternates: [...alternates, ...parts].map(termOf) };
      seen.set(run, terms);
      return terms;
    }

    const words = collectLists();
    const alternates = collectLists();
    for (const document of documents) {
      for (const run of runsOf(field.textOf(document))) {
        const terms = seen.get(run) ?? termsOf(run);
        words.add(terms.words);
        alternates.add(terms.alternates);
      }
      words.endDocument();
      alternates.endDocument();
    }
    return { ...field, words: words.finish(), alternates: alternates.finish() };
  }

  const prose = PROSE_FIELDS.map(readField);
  const minor = MINOR_FIELDS.map(readField);
  return { size: documents.length, termOfStem, termOfWord, prose, minor };
}

export const termsIn = ({ terms, starts }: TermLists, document: number): Int32Array =>
  terms.subarray(starts[document], starts[document + 1]);
