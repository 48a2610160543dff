/** Matches quoted text and paths. They usually say what to act on rather than what to do. */
export const LITERAL = /((?<!\w)(?:"[^"]*"|'[^']*'|`[^`]*`)(?!\w)|(?<!\S)(?:[~.]*|[^\s/]+\/[^\s/]*)\/\S+)/;

/** The query without its quoted text and paths, unless fewer than three words would be left. */
export function withoutLiterals(query: string): string {
  const rest = query
    .split(LITERAL)
    .filter((_, at) => at % 2 === 0)
    .join("")
    .trim();
  return rest.split(/\s+/).length < 3 ? query : rest;
}
