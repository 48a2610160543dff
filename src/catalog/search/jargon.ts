/**
 * Programmers' other words for common things, and the words that tools' own descriptions use. The word vectors come
 * from everyday English, in which a ticket is for a train and to open something is not to create it.
 */
const USUAL_WORDS: [RegExp, string[]][] = [
  [/\b(bug reports?|tickets?|feature requests?|(file|report) a bug)\b/i, ["issue"]],
  [/\b(open|file|raise|report|submit) an? (new )?(bug|issue|ticket|feature|pull|merge|pr|mr)\b/i, ["create"]],
  [/\b(prs?|mrs?|merge requests?)\b/i, ["pull", "request"]],
  [/\brepos?\b/i, ["repository"]],
  [/\borgs?\b/i, ["organization"]],
];

/** The usual words for the jargon in a query, such as "create" and "issue" for "open a bug report". */
export const usualWordsFor = (query: string): string[] =>
  USUAL_WORDS.flatMap(([jargon, words]) => (jargon.test(query) ? words : []));
