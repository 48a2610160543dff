import { stem } from "porter2";
import type { ToolEntry } from "./entry.js";
import { firstSentenceEnd } from "./search/fields.js";
import { inUsualWords } from "./search/jargon.js";
import { runsOf, tokenize } from "./search/words.js";

type Described = Pick<ToolEntry, "name" | "description">;

const wordsOf = (text: string): string[] => runsOf(text).flatMap((run) => tokenize(run).words);

/** Lower case keeps "GitHub" in one piece, and the original case splits `createIssue`. */
const stemsIn = (text: string) => new Set([...wordsOf(text), ...wordsOf(text.toLowerCase())].map((word) => stem(word)));

function hasEveryWord(stems: Set<string>, text: string): boolean {
  const words = wordsOf(text.toLowerCase());
  return words.length > 0 && words.every((word) => stems.has(stem(word)));
}

/** Two plain facts about how a tool fits a query. Unlike a score, they do not grow with the tool's keywords. */
export function fitTo(query: string) {
  return {
    /** Whether the query has the first part of the tool's name. */
    isNamed: ({ name }: Described): boolean => hasEveryWord(stemsIn(query), name.split(".")[0] ?? ""),
    /** Whether the tool's name and first sentence have every word of the query, as it is or without its jargon. */
    fitsFully({ name, description }: Described): boolean {
      const stems = stemsIn(`${name} ${description.slice(0, firstSentenceEnd(description))}`);
      return hasEveryWord(stems, query) || hasEveryWord(stems, inUsualWords(query));
    },
  };
}
