/**
 * Programmers' other words for common things, and the words that tools' own descriptions use. The word vectors come
 * from everyday English, in which a ticket is for a train and to open something is not to create it.
 */
const USUAL_WORDS: [RegExp, string][] = [
  [/\b(open|file|raise|report|submit) an?(?= (new )?(bug|issue|ticket|feature|pull|merge|pr|mr)\b)/gi, "create"],
  [/\b(bug reports?|tickets?|feature requests?|(?<=create (a )?(new )?)bug)\b/gi, "issue"],
  [/\b(prs?|merge requests?)\b/gi, "pull request"],
  // "Mr" and "Mrs" are titles.
  [/\b(MRs?|mrs?)\b/g, "pull request"],
  [/\brepos?\b/gi, "repository"],
  // ".org" ends a host's name.
  [/(?<!\.)\borgs?\b/gi, "organization"],
];

/** Replaces the jargon in a query: "open a bug report" becomes "create issue". */
export const inUsualWords = (query: string): string =>
  USUAL_WORDS.reduce((text, [jargon, usual]) => text.replace(jargon, usual), query);
